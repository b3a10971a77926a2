import type { Reply } from './source';
import type { Refusal } from './types';

/** A request that was turned down or never answered. `field` names the input at fault, if any. */
export class Refused extends Error implements Refusal {
  constructor(
    message: string,
    readonly field: string | null = null,
  ) {
    super(message);
  }
}

/** Jupyter or the hub no longer knows the user. */
export class SignedOut extends Refused {}

/** The hub says that the user's Jupyter server is not running. */
export class ServerStopped extends Refused {}

export function unwrap<T>(reply: Reply<T>): T {
  if ('refusal' in reply) {
    throw new Refused(reply.refusal.message, reply.refusal.field);
  }
  return reply.result;
}

export function toRefusal(error: unknown): Refusal {
  return {
    message: error instanceof Error ? error.message : String(error),
    field: error instanceof Refused ? error.field : null,
  };
}

/** The farm itself says that there is no such thing, which a 404 from a proxy does not. */
export class Missing extends Refused {}
