import { useCallback, useSyncExternalStore } from 'react';

import type { ICodeSource } from '../../api/source';
import type { Overview, Plan, PlanRequest } from '../../api/types';
import { useAnswer } from '../useAnswer';
import { useAttempt } from '../useAttempt';
import type { DraftModel } from './DraftModel';

export interface ILauncherProps {
  source: ICodeSource;
  drafts: DraftModel;
  /** Must be stable. */
  plan: (request: PlanRequest) => Promise<Plan>;
  overview: Overview;
  /** It is in view and the server answers. Otherwise it asks nothing. */
  active: boolean;
  onLaunched: () => void;
}

const TYPING_PAUSE_MS = 200;
/** Finding what to ship holds up the kernel, and a launch would wait behind it. */
const PREVIEW_PAUSE_MS = 1200;

/** What the server and the code make of a form, and the means to launch it. */
export function useLaunch(props: ILauncherProps, request: PlanRequest) {
  const { source, drafts, overview, active } = props;
  const code = useSyncExternalStore(source.subscribe, source.get);
  const kernelBusy = code.busy && request.source?.kind === 'function';
  const attempt = useAttempt();

  const timed = overview.sweeps.filter(sweep => sweep.trial_seconds !== null);
  const planned = useAnswer(props.plan, request, {
    enabled: active,
    pause: TYPING_PAUSE_MS,
    revision: JSON.stringify([overview.profiles, timed.map(({ name, state }) => [name, state])]),
  });
  const sound = active && planned.value !== undefined && !planned.pending;

  const subject = { source: request.source, form: request.form };
  const shipment = useAnswer(
    useCallback((what: typeof subject) => source.ask({ op: 'preview', ...what }), [source]),
    subject,
    {
      enabled: sound && !attempt.working && !kernelBusy,
      pause: PREVIEW_PAUSE_MS,
      revision: code.revision,
    },
  );

  const launch = (probe: boolean) =>
    attempt.run(async () => {
      await source.ask({ op: 'launch', ...subject, probe });
      drafts.edit({ cloned: '', options: { ...drafts.get().options, name: '' } }); // The name is taken now.
      props.onLaunched();
    });

  return {
    planned,
    shipment: { value: shipment.value, refusal: shipment.pending ? undefined : shipment.refusal },
    attempt,
    launch,
    ready: sound && !attempt.working,
    /** Whether the kernel runs the user's own code, and not a request of this form. */
    kernelBusy: kernelBusy && !shipment.asking,
  };
}
