import type { Leaderboard } from '../../../api/types';
import { integer } from '../../format';
import { trans } from '../../i18n';
import { goalWords } from '../../sweeps/Leaders';
import { figuresOf, standingOf, standingWord } from '../../sweeps/Standing';
import { linearTicks, tick } from '../curves/ticks';
import type { ConfigNames } from '../grid/configs';
import { brief } from '../values';
import { BRAND, FAINT, MARGIN, Picture, widthOf } from './picture';

const [MOST_ROWS, ROW, TOP, PLOT] = [20, 24, 44, 380];

/** The first rows of a leaderboard, each with its mean and interval on one scale. */
export function leaderboardPicture(leaders: Leaderboard, { labels }: ConfigNames): Picture {
  const { goal, metric, headline, average_over } = leaders;
  const ranks = leaders.ranks.slice(0, MOST_ROWS);
  const figure = figuresOf(leaders.ranks);
  const names = ranks.map(rank => brief(labels[rank.config] ?? rank.label));
  const means = ranks.map(({ mean }) => (mean === null ? '' : figure(mean)));
  const ends = ranks.flatMap(r => [r.mean, r.ci_low, r.ci_high]).filter(end => end !== null);
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const left = 2 * MARGIN + widthOf(names);
  const right = left + PLOT + MARGIN + widthOf(means);
  const foot = TOP + ROW * ranks.length;
  const x = (value: number) => left + PLOT * (high > low ? (value - low) / (high - low) : 0.5);
  const title = [goalWords(goal, metric), headline?.text].filter(Boolean).join(' · ');
  const picture = new Picture(right + 120, foot + 56, title);
  for (const value of linearTicks(low, high, 5)) {
    picture.rule(x(value), TOP, x(value), foot);
    picture.text(x(value), foot + 12, tick(value), { 'text-anchor': 'middle', fill: FAINT });
  }
  ranks.forEach((rank, place) => {
    const y = TOP + ROW * (place + 0.5);
    const standing = standingOf(rank, place, leaders);
    const colour = standing === 'best' || standing === 'close' ? BRAND : FAINT;
    picture.text(MARGIN, y, names[place] ?? '');
    picture.text(right, y, means[place] ?? '', { 'text-anchor': 'end' });
    picture.text(right + 12, y, standing ? standingWord(standing, rank) : '', { fill: colour });
    if (rank.ci_low !== null && rank.ci_high !== null) {
      picture.rule(x(rank.ci_low), y, x(rank.ci_high), y, colour);
    }
    if (rank.mean !== null) {
      picture.add('circle', { cx: x(rank.mean), cy: y, r: 3.5, fill: colour });
    }
  });
  const over = average_over.join(', ') || trans.__('seeds');
  const all = leaders.ranks.length;
  const cut = all > MOST_ROWS ? trans.__('The first %1 of %2.', MOST_ROWS, integer(all)) : '';
  picture.caption(`${trans.__('Means and 95% intervals over %1.', over)} ${cut}`);
  return picture;
}
