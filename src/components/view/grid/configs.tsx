import React, { useMemo } from 'react';

import type { Matrix } from '../../../api/types';
import { trans } from '../../i18n';
import { brief } from '../values';
import { Name, shortener } from './names';
import { Cell, columnWidth, Heading, MOST_CHARACTERS } from './Rows';

/** What configurations are called, by their index. It stays as it is while trials run. */
export type ConfigNames = Pick<Matrix, 'parameters' | 'values' | 'labels'>;

/** The configurations that are ranked: each stands for all of its repeats. */
export interface IConfigs extends ConfigNames {
  /** Their indices. */
  keys: number[];
}

/** The configurations of a sweep, without the parameters that it averages over. */
export function useConfigs(matrix: Matrix): IConfigs {
  const { parameters, values, labels, average_over, leads } = matrix;
  return useMemo(() => {
    if (average_over.length === 0) {
      return { parameters, values, labels, keys: [...labels.keys()] };
    }
    const isKept = (_: unknown, index: number) => !average_over.includes(parameters[index] ?? '');
    return named(
      parameters.filter(isKept),
      values.map(row => row.filter(isKept)),
      [...new Set(leads)],
    );
  }, [parameters, values, labels, average_over, leads]);
}

export function named(parameters: string[], values: Matrix['values'], keys: number[]): IConfigs {
  const label = (row: (string | null)[]) =>
    row.flatMap((text, index) => (text === null ? [] : `${parameters[index]}=${text}`)).join(' ');
  const labels = values.map(row => label(row) || trans.__('defaults'));
  return { parameters, values, labels, keys };
}

interface IConfigColumns {
  widths: number[];
  template: string;
  header: JSX.Element[];
  cells: (config: number) => JSX.Element[];
}

/** The columns that say which configuration a row is: one for each parameter that varies. */
export function useConfigColumns({ parameters, values, labels }: ConfigNames): IConfigColumns {
  return useMemo(() => configColumns({ parameters, values, labels }), [parameters, values, labels]);
}

function configColumns({ parameters, values, labels }: ConfigNames): IConfigColumns {
  const names = parameters.length ? parameters : [trans.__('Configuration')];
  const rows = parameters.length ? values : labels.map(label => [label]);
  const columns = names.map((name, index) => {
    const texts = [...new Set(rows.flatMap(row => row[index] ?? []))].map(brief);
    const shorten = shortener(texts, MOST_CHARACTERS);
    const longest = texts.reduce((most, text) => Math.max(most, shorten(text).length), 0);
    return { name, shorten, width: columnWidth(Math.max(longest, name.length)) };
  });
  return {
    widths: columns.map(({ width }) => width),
    template: columns.map(({ width }) => `${width}px`).join(' '),
    header: names.map(name => (
      <Heading key={name} title={name}>
        <Name text={name} />
      </Heading>
    )),
    cells: config =>
      columns.map(({ name, shorten }, index) => {
        const text = rows[config]?.[index] ?? undefined;
        return (
          <Cell key={name} kind="code" title={text}>
            {text && shorten(brief(text))}
          </Cell>
        );
      }),
  };
}

/** The indices of all repeats of a configuration. With no `average_over`, only its own. */
export function repeatsOf({ leads }: Pick<Matrix, 'leads'>, config: number): number[] {
  const found = leads.flatMap((lead, index) => (lead === leads[config] ? index : []));
  return found.length ? found : [config];
}

/** How to open a configuration: by a trial that failed or was stopped, if any, since that says why. */
export function trialOf(matrix: Pick<Matrix, 'leads' | 'states'>, config: number): string {
  const repeats = repeatsOf(matrix, config);
  for (const letter of 'fs') {
    const found = repeats.find(index => matrix.states[index]?.includes(letter));
    if (found !== undefined) {
      return `${found}-${matrix.states[found]?.indexOf(letter)}`;
    }
  }
  return `${config}-0`;
}

/** The ranked configuration of a trial that was opened by its place in the matrix. */
export function configOf({ leads }: Pick<Matrix, 'leads'>, trial: string | null): number | null {
  const found = /^(\d+)-\d+$/.exec(trial ?? '');
  return found && (leads[Number(found[1])] ?? Number(found[1]));
}
