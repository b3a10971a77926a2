import React, { useState } from 'react';

import type { SweepView } from '../../../api/types';
import { trialCount } from '../../format';
import { trans } from '../../i18n';
import { goalWords } from '../../sweeps/Leaders';
import { Search } from '../controls';
import { Name } from '../grid/names';

interface ISweepChoiceProps {
  sweeps: SweepView[];
  onChange: (names: string[]) => void;
}

/** A list of sweeps to tick. One that is ticked stays in it, whatever is searched for. */
export function SweepChoice({ sweeps, onChange }: ISweepChoiceProps): JSX.Element {
  const [query, setQuery] = useState('');
  const [chosen, setChosen] = useState<string[]>([]);
  const toggle = (name: string) => {
    const next = chosen.includes(name) ? chosen.filter(each => each !== name) : [...chosen, name];
    setChosen(next);
    onChange(next);
  };
  const shown = sweeps.filter(
    ({ name }) => chosen.includes(name) || name.toLowerCase().includes(query.trim().toLowerCase()),
  );
  return (
    <div className="jp-GpuFarm jp-GpuFarm-stack jp-GpuFarmView-others">
      <Search label={trans.__('Find a sweep')} value={query} onChange={setQuery} />
      <ul aria-label={trans.__('Sweeps')}>
        {shown.map(({ name, counts, goal, metric }) => (
          <li key={name}>
            <label>
              <input
                type="checkbox"
                aria-label={name}
                checked={chosen.includes(name)}
                onChange={() => toggle(name)}
              />
              <Name text={name} />
              <span className="jp-GpuFarm-minor">
                {[trialCount(counts.total), goalWords(goal, metric)].filter(Boolean).join(' · ')}
              </span>
            </label>
          </li>
        ))}
      </ul>
      <p className="jp-GpuFarm-minor" role="status">
        {chosen.length ? trans.__('%1 chosen', chosen.length) : trans.__('Tick one or more.')}
      </p>
    </div>
  );
}
