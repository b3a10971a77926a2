import { useEffect, useRef, useState } from 'react';

import type { FarmClient } from '../../api/client';
import { toRefusal } from '../../api/refusal';
import { rankedBy } from '../../api/sweepModel';
import type { Leaderboard, SweepView } from '../../api/types';

interface ILeadersState {
  leaders?: Leaderboard;
  problem?: string;
}

/** A sweep's leaderboard, fetched again whenever one of its trials ends or its goal changes. */
export function useLeaders(client: FarmClient, sweep: SweepView, stale: boolean): ILeadersState {
  const [state, setState] = useState<ILeadersState>({});
  const queue = useRef(Promise.resolve());
  const { name } = sweep;
  const { done, failed, stopped, total } = sweep.counts;
  const goal = rankedBy(sweep);

  useEffect(() => {
    let wanted = !stale;
    // One request at a time, and only the newest of those that wait: trials can end faster than
    // a large sweep is ranked.
    queue.current = queue.current.then(async () => {
      try {
        if (wanted) {
          setState({ leaders: (await client.detail(name)).leaders });
        }
      } catch (error) {
        setState(({ leaders }) => ({ leaders, problem: toRefusal(error).message }));
      }
    });
    return () => {
      wanted = false;
    };
  }, [client, name, done, failed, stopped, total, goal, stale]);

  return state;
}
