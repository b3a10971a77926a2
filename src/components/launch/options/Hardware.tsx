import React from 'react';

import type { ProfileView } from '../../../api/types';
import { trans } from '../../i18n';
import { HARDWARE, type IDraft, type IFieldsProps } from '../draft';
import { ProfileField } from '../ProfileField';
import { Fold } from './Fold';
import { bindOption, OptionField } from './OptionField';

export function profileOf(profiles: ProfileView[], draft: IDraft): ProfileView | undefined {
  const wanted = draft.options.profile;
  return wanted ? profiles.find(({ name }) => name === wanted) : profiles[0];
}

/** Where trials run, and on how many devices. */
export function Hardware(props: IFieldsProps & { profiles: ProfileView[] }): JSX.Element {
  const { profiles, draft } = props;
  const profile = profileOf(profiles, draft);
  return (
    <Fold title={trans.__('Hardware')} form={props} options={HARDWARE}>
      <ProfileField
        profiles={profiles}
        {...bindOption(props, 'profile')}
        value={draft.options.profile || (profile?.name ?? '')}
      />
      <OptionField
        form={props}
        name="max_gpus"
        placeholder={String(profile?.max_gpus ?? trans.__('as the profile says'))}
      />
      <OptionField form={props} name="gpus_per_trial" />
      <OptionField
        form={props}
        name="launcher"
        hint={
          profile?.kind === 'cpu'
            ? trans.__('for code that runs a process on each slot')
            : trans.__('for code that runs a process on each GPU')
        }
        names={{
          '': trans.__('Not distributed'),
          torch: 'PyTorch',
          tensorflow: 'TensorFlow',
          mpi: 'MPI',
        }}
      />
    </Fold>
  );
}
