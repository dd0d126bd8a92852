import type { Tokens, Usage } from "./figures";

export type { Tokens, Usage } from "./figures";
export type { Blame, Cause, CheckResult, Exchange, Transcript, TrialStatus } from "./trial-schema";

export const roles = ["agent", "simulator", "judge"] as const;
export type Role = (typeof roles)[number];

export function noUsage(): Usage {
  const none = () => ({ calls: 0, input: 0, output: 0 });
  return { agent: none(), simulator: none(), judge: none() };
}

export function addTokens(sum: Tokens, more: Tokens): void {
  sum.calls += more.calls;
  sum.input += more.input;
  sum.output += more.output;
  if (more.unreported) sum.unreported = (sum.unreported ?? 0) + more.unreported;
}

export function totalTokens(usage: Usage): number {
  return roles.reduce((sum, role) => sum + usage[role].input + usage[role].output, 0);
}

/** What counts against a budget. */
export function spentTokens(usage: Usage): number {
  return roles.reduce((sum, role) => sum + (usage[role].unreported ?? 0), totalTokens(usage));
}
