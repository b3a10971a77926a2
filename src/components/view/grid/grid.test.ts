import { expect, test } from 'vitest';

import { leaderboard, rank } from '../../../testing/samples';
import { comparedConfigs } from '../compare/configs';
import { leaderboardPicture } from '../saving/leaderboardPicture';
import { configOf, trialOf } from './configs';
import { shortener, withoutMiddle } from './names';

test.each([
  [['short', 'names'], 'short names'],
  [
    ['/data/camels/forcing/basin_01022500.nc', '/data/camels/forcing/basin_01031500.nc'],
    '…01022500.nc …01031500.nc',
  ],
  [
    ['/data/north/forcing/daymet/train.nc', '/data/south/forcing/daymet/train.nc'],
    '…north… …south…',
  ],
])('%j keep what tells them apart', (texts, shown) => {
  expect(texts.map(shortener(texts, 20)).join(' ')).toBe(shown);
});

test('a long name keeps its end', () => {
  expect(withoutMiddle('rainfall-runoff-lstm-2026-03-17-b', 18)).toBe('rainfa…026-03-17-b');
});

test('a configuration opens at whichever repeat failed, and each repeat leads back to it', () => {
  const matrix = { leads: [0, 0, 2, 2], states: ['dd', 'dd', 'sd', 'df'] };
  expect([trialOf(matrix, 0), trialOf(matrix, 2)]).toEqual(['0-0', '3-1']);
  expect([configOf(matrix, '3-1'), configOf({ leads: [] }, '3-1')]).toEqual([2, 3]);
});

test('compared rows are named by their sweep and what differs, also in a saved chart', () => {
  const ranks = [
    rank({ config: 5, sweep: 'new', params: { lr: 1, opt: '<b>\u0007' } }),
    rank({ config: 0, sweep: 'old', params: { lr: 1 } }),
  ];
  const configs = comparedConfigs(ranks);
  expect(configs.parameters).toEqual(['Sweep', 'opt']);
  const svg = leaderboardPicture(leaderboard({ ranks }), configs).svg();
  const read = new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement;
  expect(read.textContent).toMatch(/^Highest accuracy.*Sweep=new opt=<b> 0.9312.*Sweep=old/);
});
