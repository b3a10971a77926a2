import { declaredOptions } from '../declaredOptions';
import { trans } from '../../i18n';

/** What the form calls each option. `slots` is for a profile without GPUs. */
export function optionLabels(slots: boolean): Record<string, string> {
  const declared = Object.entries(declaredOptions()).map(([name, { label }]) => [name, label]);
  return {
    ...(Object.fromEntries(declared) as Record<string, string>),
    maximize: trans.__('Metric'),
    minimize: trans.__('Metric'),
    ...(slots && { max_gpus: trans.__('Max slots'), gpus_per_trial: trans.__('Slots per trial') }),
  };
}

/** Advice that only makes sense in Python or a terminal, and what to say in its place. */
const PHRASES: [RegExp, string][] = [
  [/`?maximize`? or `?minimize`?/g, '`maximize`'],
  [/metrics=\{.*\} or --metrics '(.*)'/g, '$1 under `metrics`'],
  [/\brank_by="best"/g, '`rank_by`'],
  [/\bset launcher to torch, tensorflow or mpi/g, 'choose under `launcher`'],
  [/\binclude= (it|that)\b/g, 'name it under `include`'],
  [/\b([Pp]ass [\w ]+?) to (\w+)=(?![\w[])/g, '$1 under `$2`'],
  [/, which in Python is gf\.[^)]*\)| For more, pass a function from Python\./g, ''],
  [/, add values or seeds with gf\.get\(.*\)\.extend\(\),/g, ','],
  [/repeat the option, or give/g, 'give'],
  [/ For the option, put it outside the grid; in a command or magic, as --[\w-]+\./g, ''],
  [/be a valid integer(, [\w ]+)?/g, 'be a whole number'],
  [/be a valid number(, [\w ]+)?/g, 'be a number'],
];

/** Text in quotes, which is the user's own; `name`; name=["value"]; name=; or a bare word. */
const TOKEN =
  /(?<!\w)'[^']*'|(?<![\w=])"[^"]*"|`(\w+)`|(?<![\w./-])(\w+)(?:(=)(\[[^\]]*\]|(?=[\s.,]|$))|(?![\w/=]|\.\w))/g;

/**
 * Rewrites a message that was written for Python, so that it names fields and not options.
 * `parameters` are those of the user's code, which keep their names even if an option has the same.
 */
export function inFormWords(
  text: string,
  labels: Record<string, string>,
  field: string | null = null,
  parameters: string[] = [],
): string {
  const plain = PHRASES.reduce((sofar, [from, to]) => sofar.replace(from, to), text);
  // A message about an option opens with its name, perhaps with the place of an item in it.
  const opening = plain.replace(/^(\w+)(?:\.\S+)?(?=:? )/, (whole, name: string) =>
    name === field || (name === 'where' && !field) ? `\`${name}\`` : whole,
  );
  return opening.replace(
    TOKEN,
    (whole, ticked?: string, bare?: string, equals?: string, values?: string) => {
      const name = ticked ?? bare ?? '';
      const isOption = ticked ?? ((equals ?? name.includes('_')) && !parameters.includes(name));
      if (!isOption || !Object.hasOwn(labels, name)) {
        return whole;
      }
      const label = `“${labels[name]}”`;
      return values ? trans.__('%1 under %2', values.slice(1, -1), label) : label;
    },
  );
}
