// The package's types. The build ships this file and the one that it imports as they are, so it imports no other.
import type { AgentFunction } from "#engine/agents/agent-function";

export type * from "#engine/agents/agent-function";

/** Those without a comment are the flags of `rehearse run`. */
export interface RunOptions {
  /** A path, as `rehearse run` takes it, or what a suite file would hold. Default: the working directory. */
  suite?: string | Record<string, unknown>;
  /** Takes the place of the suite's agent, and keeps its name, tools, variables and first message. */
  agent?: AgentFunction;
  /** How that function's tool calls are seen. Default: as the suite's agent says, or else hidden. */
  toolCalls?: "requested" | "reported" | "hidden";
  /** Stops the run, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  tests?: string[];
  filter?: string[];
  tag?: string[];
  repeat?: number | "auto";
  minPassRate?: number;
  env?: string;
  model?: string;
  judgeModel?: string;
  simulatorModel?: string;
  agentUrl?: string;
  allowRealTools?: boolean;
  maxTokens?: number;
  baseline?: string;
  gate?: "pass-rate" | "regression";
  concurrency?: number;
  dataDir?: string;
  json?: string;
  junit?: string;
  markdown?: string;
  html?: string;
}

export type Verdict = "passed" | "failed" | "inconclusive";
export type TrialStatus = "passed" | "failed" | "errored" | "skipped";
export type Counts = Record<TrialStatus, number>;

export interface TestResult extends Counts {
  /** The folder path and name. */
  id: string;
  name: string;
  verdict: Verdict;
  /** Null, as are the interval and the badge, when no trial was graded. */
  pass_rate: number | null;
  /** Wilson's 95% interval. */
  interval: [number, number] | null;
  badge: "green" | "amber" | "red" | null;
  /** Under the regression gate, the extra trials of a test that looked to have fallen. They are in no rate. */
  follow_up?: Counts & { result: "confirmed" | "cleared" | "undecided"; trial_ids: string[] };
  clusters: { id: string; title: string; status: TrialStatus; reason: string; trial_ids: string[] }[];
}

export interface TrialResult {
  id: string;
  /** The test's name. */
  test: string;
  repetition: number;
  status: TrialStatus;
  reason: string;
}

/** The JSON report, and a summary. */
export interface RunResult {
  run_id: string;
  verdict: Verdict;
  /** What the command would print, which makes a good message for an assertion. */
  summary: string;
  totals: Counts;
  /** pass^1, pass^2 and so on, averaged over tests. */
  pass_k: number[];
  tokens: Record<"agent" | "simulator" | "judge", { calls: number; input: number; output: number }>;
  latency_ms: { median: number; p95: number } | null;
  notes: string[];
  tests: TestResult[];
  trials: TrialResult[];
}

/** Runs a suite in this process, and prints nothing. A bad suite rejects, with all its problems in the message. */
export declare function run(options?: RunOptions): Promise<RunResult>;
