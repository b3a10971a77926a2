import type { ICell } from '../../../api/source';
import { trans } from '../../i18n';

/**
 * Warns if the notebook shows other code than its kernel would give to a sweep.
 * `definition` is the function's text as the kernel has it.
 */
export function unrunWarning(
  cells: ICell[],
  name: string,
  definition?: string | null,
): string | undefined {
  const defines = ({ source }: ICell) =>
    source.split('\n').some(line => line.startsWith(`def ${name}(`));
  // This also finds an edit from before a reload, which JupyterLab no longer marks.
  const differs = (cell: ICell) =>
    Boolean(definition) && defines(cell) && !squeezed(cell.source).includes(squeezed(definition));
  const isReplaced = cells.filter(defines).every(differs);
  const setsSomething = ({ source }: ICell) =>
    /\b(def|class|import)\b|^[\w\s,.[\]'":]+=/m.test(source);
  const unrun = cells.filter(
    cell => (cell.edited && setsSomething(cell)) || (differs(cell) && (isReplaced || !cell.hasRun)),
  );
  if (unrun.length === 0) {
    return undefined;
  }
  return trans._n(
    'Cell %2 was edited but not run. Run it, or the sweep uses the old code.',
    'Cells %2 were edited but not run. Run them, or the sweep uses the old code.',
    unrun.length,
    unrun.map(({ number }) => number).join(', '),
  );
}

/** Leaves out spacing, and the lines of magics, which the kernel has turned into calls. */
function squeezed(text?: string | null): string {
  return (text ?? '')
    .replace(/^(\s*[%!].*|.*= *[%!].*|.*get_ipython\(\).*)$/gm, '')
    .replace(/\s+/g, '');
}
