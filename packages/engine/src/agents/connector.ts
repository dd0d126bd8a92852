import type { ToolCall } from "#core/conversations/conversation";
import type { JsonObject } from "#core/data/json";
import type { LiveTrial } from "../live-trial";

/** The ids of calls may be empty. */
export interface AgentReply {
  /** Calls that were over before the agent spoke. */
  ranCalls?: ToolCall[];
  text: string;
  /** Calls that wait for their results. */
  calls: ToolCall[];
  endsConversation?: boolean;
  /** Why this may not be all that the agent said or called. */
  incomplete?: string;
  extra?: JsonObject;
  latencyMs: number;
}

/** Gets an agent's next reply in the trial's conversation. */
export type Connector<Agent> = (agent: Agent, trial: LiveTrial) => Promise<AgentReply>;
