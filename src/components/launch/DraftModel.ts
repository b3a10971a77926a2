import { Refused } from '../../api/refusal';
import { Store } from '../../api/store';
import type { Draft, Source } from '../../api/types';
import { trans } from '../i18n';
import { BLANK, fromForm, type IDraft } from './draft';

export interface IClone {
  sweep: string;
  /** The `defined_in` of the function that it is for. Null if that was not recorded. */
  definedIn: string | null;
}

export interface IDrafts {
  kind: Source['kind'];
  function: string;
  file: string;
  /** The file is newly picked, so its own values have yet to be put into the form. */
  unread: boolean;
  /** While there is one, the form shows its draft and leaves that of the code alone. */
  clone: IClone | null;
  /** By the key of their code, the last edited last. */
  drafts: [string, IDraft][];
}

const FIRST: IDrafts = {
  kind: 'function',
  function: '',
  file: '',
  unread: false,
  clone: null,
  drafts: [],
};
const CLONE = 'clone';
const MOST_KEPT = 50;

/** Holds which code is picked and a draft for each, and keeps them in the browser's storage. */
export class DraftModel extends Store<IDrafts> {
  constructor(private readonly _storageKey: string) {
    super(restore(_storageKey));
  }

  /** `key` tells one function or file from all others. */
  draft(key: string): IDraft {
    const wanted = this.get().clone ? CLONE : key;
    return this.get().drafts.find(([each]) => each === wanted)?.[1] ?? BLANK;
  }

  edit(key: string, change: Partial<IDraft>): void {
    const draft = { ...this.draft(key), launched: '', ...change };
    this._change({ drafts: this._with(this.get().clone ? CLONE : key, draft) });
  }

  show(kind: Source['kind']): void {
    if (kind !== this.get().kind) {
      this._change({ kind, clone: null });
    }
  }

  pickFunction(name: string): void {
    this._change({ kind: 'function', function: name, clone: null });
  }

  /** Keeps the form on this function, or running a cell could swap it under the user's hands. */
  pin(name: string): void {
    this._change({ function: name });
  }

  pickFile(file: string): void {
    this._change({ kind: 'file', file, unread: true, clone: null });
  }

  /** A sweep file brings its own values. A script brings none, and what was typed for it stays. */
  read(key: string, found: Draft): void {
    const { grid, options } = found.form;
    const brings = Object.keys({ ...grid, ...options }).length > 0;
    this._change({ unread: false, ...(brings && { drafts: this._with(key, fromForm(found)) }) });
  }

  clone(sweep: string, earlier: Draft): void {
    if (earlier.source === null) {
      throw new Refused(
        trans.__(
          '%1 ran a cell or a command, and the form runs only functions and files. Edit that cell or command, and run it again.',
          sweep,
        ),
      );
    }
    const { kind, name } = earlier.source;
    this._change({
      kind,
      [kind]: name,
      unread: false,
      clone: { sweep, definedIn: earlier.signature.defined_in },
      drafts: this._with(CLONE, fromForm(earlier)),
    });
  }

  /** Ends a clone by making its draft that of this code. */
  adopt(key: string): void {
    this._change({ clone: null, drafts: this._with(key, this.draft(key)) });
  }

  dropClone(): void {
    this._change({ clone: null });
  }

  /** The draft stays for the next launch, except for its name, which is taken now. */
  launched(key: string, sweep: string): void {
    this.adopt(key);
    this.edit(key, { options: { ...this.draft(key).options, name: '' }, launched: sweep });
  }

  /** Back to how the form first was for this code. */
  reset(key: string): void {
    const unread = this.get().kind === 'file';
    this._change({ clone: null, unread, drafts: this._with(key, BLANK) });
  }

  private _with(key: string, draft: IDraft): IDrafts['drafts'] {
    const others = this.get().drafts.filter(([each]) => each !== key);
    return [...others.slice(1 - MOST_KEPT), [key, draft]];
  }

  private _change(change: Partial<IDrafts>): void {
    this.update(change);
    const text = JSON.stringify(this.get(), (_, value: unknown) =>
      value instanceof Map ? [...value] : value,
    );
    try {
      localStorage.setItem(this._storageKey, text);
    } catch {
      // Storage is full or forbidden. The form works without it.
    }
  }
}

function restore(storageKey: string): IDrafts {
  try {
    const saved = JSON.parse(localStorage.getItem(storageKey) ?? '') as IDrafts;
    const drafts = saved.drafts.map(([key, draft]): [string, IDraft] => [
      key,
      { ...BLANK, ...draft, grid: new Map(draft.grid) },
    ]);
    const texts = drafts.flatMap(([, { metric, extra, grid, options }]) => [
      metric,
      ...extra,
      ...grid.values(),
      ...Object.values(options),
    ]);
    const isSound = [saved.file, saved.function, ...texts].every(text => typeof text === 'string');
    return isSound ? { ...FIRST, ...saved, drafts } : FIRST;
  } catch {
    return FIRST; // There is none, or another version wrote it.
  }
}
