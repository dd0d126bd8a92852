import type { Turn } from "#core/conversations/conversation";
import type { Variables } from "#core/tests/schema";

/** A conversation that happened, from whichever kind of file. */
export interface Conversation {
  id: string;
  turns: Turn[];
  variables?: Variables;
  agentId?: string;
  environment?: string;
  /** Arguments that hold a stand-in for personal data, which nothing in the conversation gives the agent. */
  unheard?: string[];
}

/** Something wrong in a file. Lines count from 1. */
export interface LineProblem {
  line?: number;
  message: string;
}
