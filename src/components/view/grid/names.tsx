import React from 'react';

/** So many characters at the end of a long name always show. */
const END = 12;
const BREAK = /[^\p{L}\p{N}]/u;

/** A name that loses its middle where there is no room, since similar names differ at the end. */
export function Name({ text }: { text: string }): JSX.Element {
  const letters = [...text];
  const cut = letters.length > END + 6 ? -END : letters.length;
  return (
    <span className="jp-GpuFarm-name" title={text}>
      <span>{letters.slice(0, cut).join('')}</span>
      {cut < 0 && <span>{letters.slice(cut).join('')}</span>}
    </span>
  );
}

/** The same, for where only plain text will do. */
export function withoutMiddle(text: string, most: number): string {
  const letters = [...text];
  const start = Math.ceil(most / 3);
  return letters.length > most
    ? [...letters.slice(0, start), '…', ...letters.slice(start + 1 - most)].join('')
    : text;
}

/** Gives a function that fits each of `texts` into `most` characters. It drops what all share first. */
export function shortener(texts: Iterable<string>, most: number): (text: string) => string {
  const all = [...new Set(texts)];
  const [first = ''] = all;
  if (all.length < 2 || all.every(text => text.length <= most)) {
    return text => withoutMiddle(text, most);
  }
  /** How many characters all have in common, in whole words. `at` counts from one end. */
  const shared = (at: (text: string, index: number) => string | undefined, limit: number) => {
    let words = 0;
    for (let n = 0; n < limit && all.every(text => at(text, n) === at(first, n)); n++) {
      words = BREAK.test(at(first, n) ?? '') ? n + 1 : words;
    }
    return words > 2 ? words : 0;
  };
  const lengths = all.map(text => text.length).sort((a, b) => a - b);
  const [least = 0, longest = 0] = [lengths[0], lengths.at(-1)];
  const start = shared((text, index) => text[index], least - 1);
  const end =
    longest - start < most ? 0 : shared((text, index) => text.at(-1 - index), least - start - 1);
  return text =>
    text.length <= most
      ? text
      : withoutMiddle(
          `${start ? '…' : ''}${text.slice(start, text.length - end)}${end ? '…' : ''}`,
          most,
        );
}
