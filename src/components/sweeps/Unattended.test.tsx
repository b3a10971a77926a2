import { render, screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import React from 'react';
import { expect, test, vi } from 'vitest';

import { leaderboard, overview, SAFE, sweep, UNSAFE } from '../../testing/samples';
import { showSidebar } from '../../testing/sidebar';
import { Header } from '../view/Header';
import { SweepCard } from './SweepCard';

test.each([SAFE, UNSAFE])('the widget and the tab say all of "$headline"', unattended => {
  const detail = { sweep: sweep({ unattended }), leaders: leaderboard(), devices: [] };
  for (const screenful of [
    <SweepCard detail={detail} problem="" onAction={vi.fn()} />,
    <Header sweep={detail.sweep} onResume={vi.fn()} onTrial={vi.fn()} />,
  ]) {
    const { container } = render(screenful);
    expect(container).toHaveTextContent(`${unattended.headline} · ${unattended.detail}`);
  }
});

test('the sidebar always says what would wait, and the rest once unfolded', async () => {
  const sweeps = [
    sweep({ name: 'grid', unattended: SAFE }),
    sweep({ name: 'tpe', unattended: UNSAFE }),
    sweep({ name: 'over', state: 'finished' }),
  ];
  showSidebar({ overview: overview({ sweeps }) });
  const row = (name: string) => screen.getByRole('listitem', { name });
  expect(row('tpe')).toHaveTextContent(UNSAFE.detail);
  expect(row('over').querySelector('.jp-GpuFarm-unattended')).toBeNull();
  expect(screen.getByTitle(SAFE.detail)).toHaveTextContent(/^Safe to leave$/);
  await user.click(screen.getByTitle('grid: show the leaderboard'));
  expect(row('grid')).toHaveTextContent(SAFE.detail);
});
