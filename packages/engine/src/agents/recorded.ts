import type { AgentOf } from "#core/agents/schema";
import { Fault } from "../fault";
import type { Connector } from "./connector";

/** A recording is graded whole, so this is reached only by a trial that came without one. */
export const connectRecorded: Connector<AgentOf<"recorded">> = ({ file }) => {
  const message = `${file} has no conversation for this trial.`;
  throw new Fault({ blame: "setup", name: "The recording" }, { kind: "missing", message });
};
