import type { LiveTrial } from "../live-trial";
import type { Session } from "./session";

/** Opens a session, when a trial first needs the agent. If opening fails, it leaves nothing open. */
export type Connector<Agent> = (agent: Agent, trial: LiveTrial) => Session | Promise<Session>;
