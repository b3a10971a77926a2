/** A chart as a file of its own: SVG on white, whatever the theme is, since it goes on paper. */

type Attributes = Record<string, string | number>;

const SVG = 'http://www.w3.org/2000/svg';
export const [INK, FAINT, RULE, BRAND] = ['#212121', '#616161', '#e0e0e0', '#1976d2'];
/** In pixels: about the width of a character, the height of a line of text, and the margin. */
export const [LETTER, LINE, MARGIN] = [7.3, 18, 16];
/** What XML has no way to write, which would make the whole file unreadable. */
const UNWRITABLE = /[\p{Cc}\p{Cs}\ufffe\uffff]/gu;

export class Picture {
  constructor(
    readonly width: number,
    readonly height: number,
    title: string,
  ) {
    this._root = document.createElementNS(SVG, 'svg');
    const font = { 'font-family': 'Helvetica, Arial, sans-serif', 'font-size': 12 };
    set(this._root, { width, height, viewBox: `0 0 ${width} ${height}`, ...font });
    this.add('rect', { width, height, fill: 'white' });
    this.text(MARGIN, MARGIN + 4, title, { 'font-weight': 'bold', 'font-size': 14 });
  }

  add(tag: string, attributes: Attributes): Element {
    return this._root.appendChild(set(document.createElementNS(SVG, tag), attributes));
  }

  /** `y` is the middle of the line. */
  text(x: number, y: number, text: string, attributes: Attributes = {}): void {
    const element = this.add('text', { x, y: y + 4, fill: INK, ...attributes });
    element.textContent = text.replace(UNWRITABLE, ' ');
  }

  path(points: (readonly [number, number])[], attributes: Attributes): void {
    const d = `M${points.map(point => point.map(value => value.toFixed(1)).join()).join(' ')}h0`;
    const ends = { 'stroke-linecap': 'round', 'stroke-linejoin': 'round' };
    this.add('path', { d, fill: 'none', ...ends, ...attributes });
  }

  rule(x1: number, y1: number, x2: number, y2: number, stroke = RULE): void {
    this.add('line', { x1, y1, x2, y2, stroke });
  }

  /** A line at the foot that says how to read the chart. */
  caption(text: string): void {
    this.text(MARGIN, this.height - MARGIN, text, { fill: FAINT, 'font-size': 11 });
  }

  svg(): string {
    return new XMLSerializer().serializeToString(this._root);
  }

  /** At three times its size, so that it stays sharp in print. */
  async png(): Promise<Blob> {
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(this.svg())}`;
    await image.decode();
    const canvas = document.createElement('canvas');
    [canvas.width, canvas.height] = [3 * this.width, 3 * this.height];
    canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve, reject) =>
      canvas.toBlob(blob => (blob ? resolve(blob) : reject(new Error('The chart is too large.')))),
    );
  }

  private readonly _root: Element;
}

function set(element: Element, attributes: Attributes): Element {
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  return element;
}

/** The room that the longest of `texts` takes. */
export function widthOf(texts: string[]): number {
  return Math.ceil(LETTER * Math.max(0, ...texts.map(text => text.length)));
}

export function download(blob: Blob, name: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
