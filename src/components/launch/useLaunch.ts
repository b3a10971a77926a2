import { useCallback, useEffect, useState, useSyncExternalStore } from 'react';

import type { ICodeSource } from '../../api/source';
import type { AdviceRequest, Overview, Plan, PlanRequest } from '../../api/types';
import { trans } from '../i18n';
import { useAnswer } from '../useAnswer';
import { useAttempt } from '../useAttempt';
import { type ISubject, useInspection } from './checks/useInspection';
import { type Goal, gridOf, type IDraft, optionsOf } from './draft';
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

/** What the server and the code make of a draft. */
export function useChecks(props: ILauncherProps, subject: ISubject, draft: IDraft) {
  const { source, overview, active } = props;
  const inspected = useInspection(source, subject, draft.options.config?.trim() ?? '', active);
  const { signature, found } = inspected;
  const grid = gridOf(signature, draft, subject.code.kind);
  const metric = draft.metric.trim();
  const timed = overview.sweeps.filter(sweep => sweep.trial_seconds !== null);
  const pace = {
    enabled: active,
    pause: TYPING_PAUSE_MS,
    revision: JSON.stringify([overview.profiles, timed.map(({ name, state }) => [name, state])]),
  };

  const advised = useAnswer(
    useCallback((about: AdviceRequest) => source.ask({ op: 'advise', about }), [source]),
    { signature, grid, metric, in_code: found?.metrics ?? [] },
    pace,
  );
  const guess = advised.value?.direction;
  const goal: Goal | '' = draft.goal || (guess === 'zero' ? 'minimize' : (guess ?? ''));
  const form = { grid, options: optionsOf(draft, goal) };
  // Code that is copied after a launch then finds that sweep, and does not pay for it again.
  const named = { ...(draft.launched && { name: draft.launched }), ...form.options };
  const request = { signature, form: { grid, options: named }, source: subject.code };
  const planned = useAnswer(props.plan, request, {
    ...pace,
    enabled: active && !inspected.lacksKeys,
  });

  const lacksGoal = metric !== '' && !goal && !advised.pending;
  const refusal =
    inspected.refusal ??
    (lacksGoal
      ? { field: 'goal', message: trans.__('Choose whether highest or lowest is best.') }
      : planned.refusal);
  const isAnswered = !inspected.lacksKeys && !advised.pending && !planned.pending;
  return {
    inspected,
    advice: advised.value,
    goal,
    form,
    plan: refusal ? undefined : planned.value,
    refusal,
    /** All answers are about the draft as it is now. */
    settled: active && (isAnswered || inspected.refusal !== undefined),
    recheck: () => [inspected, advised, planned].forEach(each => each.recheck()),
  };
}

export type Checks = ReturnType<typeof useChecks>;

/** The means to launch a draft. `onHeld` is called when a press does not launch. */
export function useLaunch(
  props: ILauncherProps,
  { code, draftKey }: ISubject,
  checks: Checks,
  onHeld: () => void,
) {
  const { source, drafts, active } = props;
  const { busy, revision } = useSyncExternalStore(source.subscribe, source.get);
  const kernelBusy = busy && code.kind === 'function';
  const attempt = useAttempt();
  const [pressed, setPressed] = useState<{ probe: boolean } | null>(null);
  const [warned, setWarned] = useState(false);
  const sound = checks.settled && checks.plan !== undefined;

  const request = { source: code, form: checks.form };
  const shipment = useAnswer(
    useCallback((what: typeof request) => source.ask({ op: 'preview', ...what }), [source]),
    request,
    { enabled: sound && !attempt.working && !kernelBusy, pause: PREVIEW_PAUSE_MS, revision },
  );

  // A press straight after typing waits here for the answers about what was typed.
  useEffect(() => {
    if (!pressed || (active && !checks.settled)) {
      return;
    }
    const timer = setTimeout(() => {
      setPressed(null);
      const isDoubtful = Object.keys(checks.advice?.doubts ?? {}).some(f => f.startsWith('grid.'));
      if (!sound) {
        checks.recheck(); // The cause may lie outside the form, as with a gateway that was down.
        onHeld();
      } else if (isDoubtful && !warned) {
        setWarned(true);
        onHeld();
      } else {
        attempt.run(async () => {
          const sweep = await source.ask({ op: 'launch', ...request, ...pressed });
          drafts.launched(draftKey, sweep.name);
          props.onLaunched();
        });
      }
    });
    return () => clearTimeout(timer);
  });

  return {
    shipment: { value: shipment.value, refusal: shipment.pending ? undefined : shipment.refusal },
    refusal: attempt.refusal,
    working: attempt.working || pressed !== null,
    ready: sound && !attempt.working,
    /** A press was held for a doubtful value, and the next one launches. */
    warned,
    press: (probe: boolean) => !attempt.working && setPressed({ probe }),
    /** An edit takes back a press that still waits, and what the last one said. */
    forget: () => {
      attempt.forget();
      setPressed(null);
      setWarned(false);
    },
    /** Whether the kernel runs the user's own code, and not a request of this form. */
    kernelBusy: kernelBusy && !shipment.asking,
  };
}
