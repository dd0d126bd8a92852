import type { Ending, Turn } from "../conversations/conversation";

export type TrialStatus = "passed" | "failed" | "errored" | "skipped";

/** Who kept a trial from being graded. */
export type Blame = "agent" | "simulator" | "judge" | "tool" | "setup";

export const roles = ["agent", "simulator", "judge"] as const;
export type Role = (typeof roles)[number];

export interface Tokens {
  calls: number;
  input: number;
  output: number;
  /** An estimate for the calls whose provider gave no count. Only a budget uses it. */
  unreported?: number;
}
export type Usage = Record<Role, Tokens>;

export function noUsage(): Usage {
  const none = () => ({ calls: 0, input: 0, output: 0 });
  return { agent: none(), simulator: none(), judge: none() };
}

/** Why a trial ended as it did, free of its particulars. Trials with one signature are one cluster. */
export interface Cause {
  signature: string;
  /** Something that a person can act on, such as "lookup_order: wrong order_id". */
  title: string;
  /** The title is the judge's wording, so a model may merge it with others that mean the same. */
  judged?: true;
}

export interface CheckResult {
  /** What had to hold, in words. */
  expected: string;
  /** `ungraded` when it needed the judge and the judge gave no verdict. */
  status: "passed" | "failed" | "ungraded";
  /** What happened instead. */
  got?: string;
  /** The judge's reason. */
  reason?: string;
  quote?: { text: string; verified: boolean };
  /** The index in the trial's `turns` where it went wrong, or where the quote stands. */
  turn?: number;
  /** For a call that missed: its arguments beside the ones that were expected, and the paths that differ. */
  arguments?: { tool: string; expected: unknown; actual: unknown; missed: string[] };
  /** Present when it failed. */
  cause?: Cause;
}

/** All that is known of one trial that ran. It is stored, so a change here needs a migration. */
export interface Transcript {
  status: Exclude<TrialStatus, "skipped">;
  /** One line on why. */
  reason: string;
  cause: Cause;
  /** Present when the trial errored. */
  blame?: Blame;
  conversation_id: string;
  /** What the test supplied, with its variables filled in. Checks never look at it. */
  history: Turn[];
  /** What the trial produced. */
  turns: Turn[];
  /** Simulations only. */
  ending?: Ending;
  /** A fault ended the conversation early. */
  broke_off?: true;
  checks: CheckResult[];
  usage: Usage;
  /** Calls that were made again after a provider's fault. */
  retries: number;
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
