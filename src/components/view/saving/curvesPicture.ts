import { trans } from '../../i18n';
import { bandShapes, envelope, type ILine, type IScales, stretches } from '../curves/lines';
import { linearTicks, logTicks, tick } from '../curves/ticks';
import { FAINT, LINE, MARGIN, Picture, widthOf } from './picture';

const [WIDTH, TOP, FOOT] = [760, 44, 380];

function axis(values: number[], log = false) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const scaled = log ? Math.log : (value: number) => value;
  const span = scaled(high) - scaled(low);
  return {
    ticks: !span ? [low] : log ? logTicks(low, high) : linearTicks(low, high),
    place: (value: number) => (span ? (scaled(value) - scaled(low)) / span : 0.5),
  };
}

/** All of the lines, whatever the zoom, over their legend. At least one must have a point. */
export function curvesPicture(
  lines: ILine[],
  metric: string,
  caption: string,
  { logX, logY }: IScales,
): Picture {
  const [steps, lows, highs] = envelope(lines);
  const values = [...lows, ...highs].filter(value => value !== null);
  const [across, up] = [axis(steps, logX), axis(values, logY)];
  const width = Math.max(WIDTH, 4 * MARGIN + widthOf(lines.map(line => line.label)));
  const [left, right] = [MARGIN + 8 + widthOf(up.ticks.map(tick)), width - 2 * MARGIN];
  const x = (step: number) => left + (right - left) * across.place(step);
  const y = (value: number) => FOOT - (FOOT - TOP) * up.place(value);
  const placed = (points: [number, number][]) => points.map(([a, b]) => [x(a), y(b)] as const);
  const picture = new Picture(width, FOOT + 84 + LINE * lines.length, metric);
  for (const step of across.ticks) {
    picture.rule(x(step), TOP, x(step), FOOT);
    picture.text(x(step), FOOT + 12, tick(step), { 'text-anchor': 'middle', fill: FAINT });
  }
  for (const value of up.ticks) {
    picture.rule(left, y(value), right, y(value));
    picture.text(left - 6, y(value), tick(value), { 'text-anchor': 'end', fill: FAINT });
  }
  picture.text((left + right) / 2, FOOT + 30, trans.__('Step'), { 'text-anchor': 'middle' });
  const style = getComputedStyle(document.querySelector('.jp-GpuFarmView') ?? document.body);
  const colour = ({ slot }: ILine) => style.getPropertyValue(`--gf-series-${slot}`) || FAINT;
  const stroke = (line: ILine, path: ILine['points'], thickness: number, opacity: number) =>
    stretches(path).forEach(stretch =>
      picture.path(placed(stretch), {
        stroke: colour(line),
        'stroke-width': stretch.length > 1 ? thickness : thickness + 3,
        opacity,
      }),
    );
  for (const line of [...lines].reverse()) {
    bandShapes(line).forEach(shape =>
      picture.path(placed(shape), { fill: colour(line), opacity: 0.14 }),
    );
    line.others?.forEach(path => stroke(line, path, 1, 0.45));
  }
  [...lines].reverse().forEach(line => stroke(line, line.points, 2, 1));
  lines.forEach((line, index) => {
    const at = FOOT + 54 + LINE * index;
    picture.add('rect', { x: MARGIN, y: at - 2, width: 18, height: 4, fill: colour(line) });
    picture.text(MARGIN + 26, at, line.label);
  });
  picture.caption(caption);
  return picture;
}
