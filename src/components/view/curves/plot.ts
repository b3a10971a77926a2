import uPlot from 'uplot';

import { envelope, type ILine, type IScales } from './lines';
import { paint } from './paint';
import { logTicks, tick } from './ticks';

export interface IPlotOptions extends IScales {
  /** The y axis starts at zero and reaches at least this. */
  ceiling?: number;
  onCursor: (x: number | null) => void;
  onZoom: (zoomed: boolean) => void;
}

const UNSEEN: uPlot.Series = { paths: () => null, points: { show: false } };

/** The pixels that the y axis needs for its labels, which uPlot has not made the first time. */
function roomFor(labels: string[] | null): number {
  return Math.max(52, ...(labels ?? []).map(label => 12 + 6.5 * label.length));
}

/**
 * uPlot gives the axes, the cursor and the zoom, for the envelope of the lines. They are painted
 * apart, since each has its own steps, and uPlot would align hundreds of seeds on all of them.
 */
export class Plot {
  constructor(host: HTMLElement, { logX, logY, ceiling, onCursor, onZoom }: IPlotOptions) {
    const axis = (log = false): uPlot.Axis => ({
      font: `11px ${getComputedStyle(host).fontFamily}`,
      stroke: () => getComputedStyle(host).color,
      grid: { width: 1, stroke: () => getComputedStyle(host).outlineColor },
      ticks: { show: false },
      values: (_, splits) => splits.map(tick),
      ...(log && { splits: (_, __, low, high) => logTicks(low, high), filter: (_, all) => all }),
    });
    const rangeY = (_: uPlot, least: number | null, most: number | null): uPlot.Range.MinMax => {
      const [low, high] = least === null || most === null || least > most ? [1, 10] : [least, most];
      if (ceiling !== undefined) {
        return [0, Math.max(ceiling, 1.05 * high)];
      }
      return logY ? [low / 1.05, high * 1.05] : uPlot.rangeNum(low, high, 0.05, true);
    };
    const rangeX = ({ data: [steps] }: uPlot, low: number, high: number): uPlot.Range.MinMax => {
      // For a single step, uPlot offers a range that has it at the edge.
      const only = steps.length === 1 ? (steps[0] ?? low) : low < high ? null : low;
      return only === null ? [low, high] : logX ? [only / 2, only * 2] : [only - 1, only + 1];
    };
    const options: uPlot.Options = {
      width: 0,
      height: 0,
      padding: [8, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false } },
      scales: {
        x: { time: false, distr: logX ? 3 : 1, range: rangeX },
        y: { distr: logY ? 3 : 1, range: rangeY },
      },
      axes: [
        { ...axis(logX), size: 24, space: 70 },
        { ...axis(logY), size: (_, labels) => roomFor(labels), space: 28 },
      ],
      series: [{}, UNSEEN, UNSEEN],
      hooks: {
        draw: [plot => paint(plot, this._lines, getComputedStyle(host))],
        setCursor: [
          ({ cursor: { idx }, data }) =>
            onCursor(typeof idx === 'number' ? (data[0][idx] ?? null) : null),
        ],
        setScale: [
          ({ scales: { x }, data: [steps] }) => {
            const [first = 0, last = 0] = [steps[0], steps[steps.length - 1]];
            this._zoomed =
              (x?.min ?? first) > first * (1 + 1e-9) + 1e-9 || (x?.max ?? last) < last * (1 - 1e-9);
            onZoom(this._zoomed);
          },
        ],
      },
    };
    this._plot = new uPlot(options, [[], [], []], host);
    this._theme.observe(document.body, { attributeFilter: ['data-jp-theme-name'] });
  }

  /** A zoom outlasts new data. */
  show(lines: ILine[], keepZoom = true): void {
    this._lines = lines;
    const keep = keepZoom && this._zoomed;
    this._plot.setData(envelope(lines), !keep);
    if (keep) {
      this._plot.redraw();
    }
  }

  resize(width: number, height: number): void {
    this._plot.setSize({ width, height });
  }

  dispose(): void {
    this._theme.disconnect();
    this._plot.destroy();
  }

  private _lines: ILine[] = [];
  private _zoomed = false;
  private readonly _plot: uPlot;
  private readonly _theme = new MutationObserver(() => this._plot.redraw(false, true));
}
