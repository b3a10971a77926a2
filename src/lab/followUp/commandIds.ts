import type { CommandRegistry } from '@lumino/commands';

import type { IFollowUp } from '../../components/followUp/actions';

export const FollowUpCommands = {
  retryWithNewCode: 'gpufarm:retry-with-new-code',
  shipAndRetry: 'gpufarm:ship-and-retry',
  debug: 'gpufarm:debug-trial',
  addValues: 'gpufarm:add-values',
  freeSpace: 'gpufarm:free-space',
} as const;

/** The commands, bound to one sweep. */
export function followUpOf(commands: CommandRegistry, name: string): IFollowUp {
  return {
    retryWithNewCode: () => commands.execute(FollowUpCommands.retryWithNewCode, { name }),
    shipAndRetry: path => commands.execute(FollowUpCommands.shipAndRetry, { name, path }),
    debug: trial => commands.execute(FollowUpCommands.debug, { name, trial }),
    addValues: () => commands.execute(FollowUpCommands.addValues, { name }),
    freeSpace: () => commands.execute(FollowUpCommands.freeSpace, { name }),
  };
}
