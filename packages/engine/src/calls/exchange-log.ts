import type { Culprit, FailedAttempt } from "../fault";
import type { Reply } from "./exchange";

export const MOST_EXCHANGES = 20;

/** What an attempt sent. */
export interface Sent {
  /** Absent for a function or a socket. */
  method?: string;
  headers?: Record<string, string>;
  body?: unknown;
  /** A successful reply may hold a credential that nothing has named. */
  hidesReply?: boolean;
}

/** One attempt at a call, unmasked. It stays in memory, and is in no checkpoint. */
export interface SeenExchange {
  culprit: Culprit;
  sent: Sent;
  reply: Reply | FailedAttempt;
}
