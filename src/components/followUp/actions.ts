/** What the application can do to one sweep after its launch. */
export interface IFollowUp {
  /** These three reject with a message that can be shown beside their button. */
  retryWithNewCode: () => Promise<unknown>;
  shipAndRetry: (path: string) => Promise<unknown>;
  debug: (trial: string) => Promise<unknown>;
  /** These two ask in a dialog, and show a refusal themselves. */
  addValues: () => Promise<unknown>;
  freeSpace: () => Promise<unknown>;
}
