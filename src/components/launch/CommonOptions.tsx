import React from 'react';

import type { ProfileView } from '../../api/types';
import { trans } from '../i18n';
import { type IDraft, withMetric } from './draft';
import { SelectField, TextField } from './Field';
import type { IFieldsProps } from './GridFields';
import { bindOption, OptionField } from './OptionField';
import { ProfileField } from './ProfileField';

export function profileOf(profiles: ProfileView[], draft: IDraft): ProfileView | undefined {
  return profiles.find(({ name }) => name === draft.options.profile) ?? profiles[0];
}

/** The options that most launches set, which are always in view. */
export function CommonOptions(props: IFieldsProps & { profiles: ProfileView[] }): JSX.Element {
  const { profiles, draft, errorFor, onEdit } = props;
  const profile = profileOf(profiles, draft);
  const slots = profile?.kind === 'cpu';
  return (
    <>
      <div className="jp-GpuFarm-group">
        <OptionField form={props} name="seeds" />
        <TextField
          label={trans.__('Metric')}
          placeholder={trans.__('to rank by')}
          value={draft.metric}
          error={errorFor(draft.goal)}
          onChange={metric => onEdit(withMetric(draft, metric))}
        />
        <SelectField
          label={trans.__('Goal')}
          value={draft.goal}
          choices={['maximize', 'minimize']}
          names={{ maximize: trans.__('Maximize'), minimize: trans.__('Minimize') }}
          onChange={goal => onEdit({ goal: goal as IDraft['goal'] })}
        />
      </div>
      <div className="jp-GpuFarm-group">
        <ProfileField
          profiles={profiles}
          {...bindOption(props, 'profile')}
          value={draft.options.profile || (profile?.name ?? '')}
        />
        <OptionField
          form={props}
          name="max_gpus"
          placeholder={String(profile?.max_gpus ?? trans.__('no limit'))}
          {...(slots && { label: trans.__('Max slots') })}
        />
        <OptionField
          form={props}
          name="gpus_per_trial"
          {...(slots && { label: trans.__('Slots/trial') })}
        />
        <OptionField
          form={props}
          name="launcher"
          hint={
            draft.options.launcher &&
            (slots
              ? trans.__('a process for each slot, on any workers')
              : trans.__('a process for each GPU, on any workers'))
          }
          names={{ torch: 'PyTorch', tensorflow: 'TensorFlow', mpi: 'MPI' }}
        />
        <OptionField form={props} name="name" />
      </div>
    </>
  );
}
