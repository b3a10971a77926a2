import type { Coordinate } from '../../../api/types';
import { trans } from '../../i18n';
import { shortener } from '../grid/names';
import type { IPolyline } from '../search/polylines';
import { BRAND, FAINT, INK, MARGIN, Picture, widthOf } from './picture';

const [TOP, FOOT, MOST_CHARACTERS] = [68, 380, 14];

/** Parallel coordinates. `lines` come in the order of the leaderboard. */
export function searchPicture(axes: Coordinate[], lines: IPolyline[], title: string): Picture {
  const names = widthOf(axes.map(({ name }) => name)) + MARGIN;
  const gap = Math.max(560 / axes.length, names, 120);
  const x = (axis: number) => MARGIN + gap * (axis + 0.5);
  const y = (place: number) => FOOT - (FOOT - TOP) * place;
  const picture = new Picture(Math.ceil(x(axes.length)) + 2 * MARGIN, FOOT + 44, title);
  for (const { at } of [...lines].reverse()) {
    const height = at.at(-1) ?? null;
    picture.path(
      at.flatMap((place, axis) => (place === null ? [] : [[x(axis), y(place)] as const])),
      height === null
        ? { stroke: FAINT, opacity: 0.3, 'stroke-dasharray': '2 4' }
        : { stroke: BRAND, opacity: 0.15 + 0.85 * height ** 3, 'stroke-width': 1 + height ** 3 },
    );
  }
  axes.forEach(({ name, ticks }, axis) => {
    picture.rule(x(axis), TOP, x(axis), FOOT, INK);
    picture.text(x(axis), TOP - 20, name, { 'text-anchor': 'middle', 'font-weight': 'bold' });
    const halo = { stroke: 'white', 'stroke-width': 3, 'paint-order': 'stroke' };
    const shorten = shortener(
      ticks.map(([, text]) => text),
      MOST_CHARACTERS,
    );
    ticks.forEach(([place, text]) => picture.text(x(axis) + 6, y(place), shorten(text), halo));
  });
  picture.caption(trans.__('Each line is a configuration. The means are evenly spaced, in order.'));
  return picture;
}
