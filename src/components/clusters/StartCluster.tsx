import React, { useCallback, useState } from 'react';

import type { FarmClient } from '../../api/client';
import type { ClusterOption, ClusterView, ProfileView } from '../../api/types';
import { trans } from '../i18n';
import { SelectField, TextField } from '../launch/Field';
import { ProfileField } from '../launch/ProfileField';
import { Notice } from '../Notice';
import { useAnswer } from '../useAnswer';
import { ReservationForm } from './ReservationForm';

interface IStartClusterProps {
  client: FarmClient;
  profiles: ProfileView[];
  clusters: ClusterView[];
  onClose: (refocus: boolean) => void;
}

/** Starts a cluster ahead of time, from a profile and the options that its gateway offers. */
export function StartCluster(props: IStartClusterProps): JSX.Element {
  const { client, profiles, clusters, onClose } = props;
  const [profile, setProfile] = useState(profiles[0]?.name ?? '');
  const [typed, setTyped] = useState<ReadonlyMap<string, string>>(new Map());
  const offered = useAnswer(
    useCallback((name: string) => client.clusterOptions(name), [client]),
    profile,
  );
  const options = offered.pending ? [] : (offered.value ?? []);
  const changed = [...typed].filter(([field, text]) =>
    options.some(o => o.field === field && o.value !== text),
  );
  const running = clusters.find(each => each.profile === profile && each.state !== 'stopping');
  return (
    <ReservationForm
      title={trans.__('Start a cluster')}
      verb={trans.__('Start')}
      workers={1}
      idleLimit={null}
      fewest={1}
      hint={trans.__('Kept ready, and paid for, so that trials start at once.')}
      onSubmit={size =>
        client.startCluster({ ...size, profile, options: Object.fromEntries(changed) })
      }
      onClose={onClose}
    >
      <ProfileField
        profiles={profiles}
        value={profile}
        onChange={name => {
          setProfile(name);
          setTyped(new Map());
        }}
      />
      {offered.pending && <p className="jp-GpuFarm-minor">{trans.__('Looking for options…')}</p>}
      {!offered.pending && offered.refusal && (
        <Notice level="warning">{offered.refusal.message}</Notice>
      )}
      {options.map(option => (
        <Option
          key={option.field}
          option={option}
          value={typed.get(option.field) ?? option.value}
          onChange={text => setTyped(new Map(typed).set(option.field, text))}
        />
      ))}
      {running && changed.length === 0 && (
        <Notice level="info">
          {trans.__(
            '%1 has a cluster already, and a profile has only one. Start can enlarge it or keep it longer. To shrink it, use Resize.',
            profile,
          )}
        </Notice>
      )}
      {changed.length > 0 && (
        <Notice level="info">
          {trans.__(
            'With these options it gets a profile of its own, whose price is not known. To launch on it, pick that profile under Hardware in the form.',
          )}
        </Notice>
      )}
    </ReservationForm>
  );
}

interface IOptionProps {
  option: ClusterOption;
  value: string;
  onChange: (text: string) => void;
}

function Option({ option, ...control }: IOptionProps): JSX.Element {
  const { label, type, min, max } = option;
  if (type === 'select' || type === 'bool') {
    const choices = type === 'bool' ? ['true', 'false'] : option.choices;
    return <SelectField label={label} choices={choices} {...control} />;
  }
  const limits = [
    type === 'mapping' && 'JSON',
    min !== null && trans.__('at least %1', min),
    max !== null && trans.__('at most %1', max),
  ];
  return (
    <TextField label={label} placeholder="" hint={limits.filter(Boolean).join(', ')} {...control} />
  );
}
