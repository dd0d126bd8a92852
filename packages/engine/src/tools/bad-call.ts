import type { ToolResult } from "#core/conversations/conversation";

/** Tells the agent that it made a call that no tool could take. It is the agent's mistake, and not a missing mock. */
export function badCall(why: string): ToolResult {
  return { value: `Error: ${why}`, is_error: true, source: "acknowledged" };
}
