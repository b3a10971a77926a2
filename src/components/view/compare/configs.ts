import type { Matrix, Rank } from '../../../api/types';
import { trans } from '../../i18n';
import { type IConfigs, named } from '../grid/configs';
import { valueText } from '../values';

/** Names the rows of a comparison by their sweep, and by the parameters in which any differ. */
export function comparedConfigs(ranks: Rank[]): IConfigs {
  const text = ({ params }: Rank, name: string) =>
    Object.hasOwn(params, name) ? valueText(params[name]) : null;
  const varying = [...new Set(ranks.flatMap(rank => Object.keys(rank.params)))].filter(
    name => new Set(ranks.map(rank => text(rank, name))).size > 1,
  );
  const values: Matrix['values'] = [];
  for (const rank of ranks) {
    values[rank.config] = [rank.sweep, ...varying.map(name => text(rank, name))];
  }
  const keys = ranks.map(rank => rank.config);
  return named([trans.__('Sweep'), ...varying], values, keys);
}

/** The names that are in every list. */
export function common([first = [], ...rest]: string[][]): string[] {
  return first.filter(name => rest.every(list => list.includes(name)));
}
