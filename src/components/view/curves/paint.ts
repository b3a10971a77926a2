import uPlot from 'uplot';

import { bandShapes, type ILine, type Point, stretches } from './lines';

/** Draws the bands and the thin lines, then the means over them. The first line ends on top. */
export function paint(plot: uPlot, lines: ILine[], style: CSSStyleDeclaration): void {
  const { ctx, bbox } = plot;
  const ratio = uPlot.pxRatio;
  const trace = (points: [number, number][]) => {
    ctx.beginPath();
    points.forEach(([x, y]) =>
      ctx.lineTo(plot.valToPos(x, 'x', true), plot.valToPos(y, 'y', true)),
    );
  };
  const stroke = (path: Point[], width: number, alpha: number) => {
    ctx.globalAlpha = alpha;
    for (const stretch of stretches(path)) {
      // A lone point has no length, so it is drawn as a dot.
      ctx.lineWidth = ratio * (stretch.length > 1 ? width : width + 3);
      trace(stretch);
      if (stretch.length === 1 && stretch[0]) {
        const [x, y] = stretch[0];
        ctx.lineTo(plot.valToPos(x, 'x', true) + 0.1, plot.valToPos(y, 'y', true));
      }
      ctx.stroke();
    }
  };
  const each = (draw: (line: ILine) => void) =>
    [...lines].reverse().forEach(line => {
      ctx.fillStyle = ctx.strokeStyle = style.getPropertyValue(`--gf-series-${line.slot}`);
      draw(line);
    });
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.lineJoin = ctx.lineCap = 'round';
  each(line => {
    ctx.globalAlpha = 0.14;
    bandShapes(line).forEach(shape => {
      trace(shape);
      ctx.fill();
    });
    line.others?.forEach(path => stroke(path, 1, 0.45));
  });
  each(({ points }) => stroke(points, 2, 1));
  ctx.restore();
}
