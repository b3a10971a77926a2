import { trans } from '../api/i18n';
import { toRefusal } from '../api/refusal';
import type { Ask, ICodeSource, ISourceState } from '../api/source';
import { Store } from '../api/store';
import type { Plan, PlanRequest } from '../api/types';

/** The functions of the notebook that a form stands in. */
export class OwnNotebook extends Store<ISourceState> implements ICodeSource {
  constructor(
    readonly ask: Ask,
    readonly plan: (request: PlanRequest) => Promise<Plan>,
  ) {
    super({
      notebook: trans.__('this notebook'),
      path: null,
      functions: null,
      busy: false,
      problem: null,
      revision: 0,
    });
  }

  /** An output can't see cells run, so it asks again when the user comes back to it. */
  readonly refresh = (): void => {
    if (!this._refreshing) {
      this._refreshing = true;
      void this.ask({ op: 'functions' })
        .then(
          functions => ({ functions, problem: null }),
          (error: unknown) => ({ problem: toRefusal(error).message }),
        )
        .then(change => {
          this._refreshing = false;
          this.update(change);
        });
    }
  };

  private _refreshing = false;
}
