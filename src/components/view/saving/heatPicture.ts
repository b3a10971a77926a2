import type { Leaderboard } from '../../../api/types';
import type { Format } from '../../format';
import { trans } from '../../i18n';
import { goalWords } from '../../sweeps/Leaders';
import { type IHeat, type IHeatOptions, shadeOf } from '../ranking/heat';
import { BRAND, INK, MARGIN, Picture, RULE, widthOf } from './picture';

const [ROW, TOP, LEAST_WIDTH] = [36, 80, 620];
const [MIDDLE, END] = [{ 'text-anchor': 'middle' }, { 'text-anchor': 'end' }];
const BOLD = { 'font-weight': 'bold' };

export function heatPicture(
  map: IHeat,
  { x, y, merge }: IHeatOptions,
  { goal, metric, ranks, best }: Leaderboard,
  figure: Format,
): Picture {
  const width = 20 + widthOf([...map.columns, ...map.levels.map(figure)]);
  const left = MARGIN + 10 + widthOf([y, ...map.rows]);
  const right = left + width * map.columns.length;
  const height = TOP + ROW * map.rows.length + 40;
  const picture = new Picture(
    Math.max(right + MARGIN, LEAST_WIDTH),
    height,
    goalWords(goal, metric),
  );
  picture.text((left + right) / 2, TOP - 32, x, { ...MIDDLE, ...BOLD });
  picture.text(left - 10, TOP - 12, y, { ...END, ...BOLD });
  map.columns.forEach((label, at) =>
    picture.text(left + width * (at + 0.5), TOP - 12, label, MIDDLE),
  );
  map.cells.forEach((cells, row) => {
    const top = TOP + ROW * row;
    picture.text(left - 10, top + ROW / 2, map.rows[row] ?? '', END);
    cells.forEach((cell, column) => {
      const isBest = goal !== null && cell?.first === ranks[best ?? -1];
      picture.add('rect', {
        ...{ x: left + width * column + 1, y: top + 1, width: width - 2, height: ROW - 2 },
        fill: BRAND,
        'fill-opacity': cell ? 0.05 + 0.55 * shadeOf(map, cell.value, goal) : 0,
        stroke: isBest ? INK : cell ? 'none' : RULE,
      });
      const text = cell ? figure(cell.value) + (cell.whole ? '' : '*') : '–';
      picture.text(left + width * (column + 0.5), top + ROW / 2, text, MIDDLE);
    });
  });
  const notes = [
    goal === null
      ? trans.__('Darker is higher.')
      : trans.__('Darker is better; the best is framed.'),
    map.merges &&
      (merge === 'best'
        ? trans.__('A cell shows the best of its configurations.')
        : trans.__('A cell shows the mean of its configurations.')),
    map.cells.flat().some(cell => cell && !cell.whole) && trans.__('* Results missing.'),
  ];
  picture.caption(notes.filter(Boolean).join(' '));
  return picture;
}
