import { useRef, useState } from 'react';

import { toRefusal } from '../api/refusal';
import type { Refusal } from '../api/types';

interface IAttempt {
  working: boolean;
  refusal?: Refusal;
  /** Does nothing while earlier work is under way, so a second press buys nothing twice. */
  run: (work: () => Promise<unknown>) => void;
  forget: () => void;
}

/** Something that the user asked for, and how it went. */
export function useAttempt(): IAttempt {
  const [state, setState] = useState<{ working: boolean; refusal?: Refusal }>({ working: false });
  // React may draw again before it applies a new state, so the state alone could let two through.
  const isUnderWay = useRef(false);
  return {
    ...state,
    run: work => {
      const end = (refusal?: Refusal) => {
        isUnderWay.current = false;
        setState({ working: false, refusal });
      };
      if (!isUnderWay.current) {
        isUnderWay.current = true;
        setState({ working: true });
        work().then(
          () => end(),
          (error: unknown) => end(toRefusal(error)),
        );
      }
    },
    forget: () => setState(({ working }) => ({ working })),
  };
}
