import type { REPORT_FORMAT } from "../comparisons/comparable";
import type { Comparison } from "../comparisons/comparison";
import type { Setup } from "../runs/plan";
import type { StoppingRule } from "../runs/stopping";
import type { Sample } from "../statistics/exact-test";
import type { FollowUpResult } from "../statistics/follow-up";
import type { cohensKappa } from "../statistics/kappa";
import type { TestType } from "../tests/schema";
import type { Counts, Verdict } from "./outcomes";
import type { Blame, CheckResult, TrialStatus, Usage } from "./trial";

export type Badge = "green" | "amber" | "red";

/** Trials of a run that ended the same way for the same cause, in whichever test. */
export interface Cluster {
  /** The same cause has the same id in every run of an agent. */
  id: string;
  title: string;
  status: TrialStatus;
  trials: number;
  tests: number;
  blame?: Blame;
}

/** One test's share of a cluster. */
export interface TestCluster {
  id: string;
  title: string;
  status: TrialStatus;
  repetitions: number[];
  /** The reason of its first trial. */
  reason: string;
}

/** The extra trials of a test that looked to have fallen. They are in no rate, total or cluster. */
export interface FollowUp extends Counts {
  result: FollowUpResult;
  /** Their repetitions come after those of the planned trials. */
  outcomes: string;
}

export interface TestReport extends Counts {
  id: string;
  fingerprint: string;
  name: string;
  folder: string[];
  type: TestType;
  verdict: Verdict;
  min_pass_rate: number;
  /** The rate is the test's own, and not a default, so it holds under every gate. */
  own_min_pass_rate?: true;
  /** Present when the comparison with the baseline is its gate. */
  gate?: "regression";
  /** Under that gate, how it did in the baseline. */
  baseline?: Sample;
  follow_up?: FollowUp;
  /** Whether any of its trials called the judge, or the simulator. */
  judged: boolean;
  simulated: boolean;
  /** Null, as are the interval and the badge, when no trial was graded. */
  pass_rate: number | null;
  interval: [number, number] | null;
  badge: Badge | null;
  /** A letter for each repetition, in order: see `outcomes.ts`. */
  outcomes: string;
  /** Worst and largest first. Each trial is in exactly one. */
  clusters: TestCluster[];
}

/** Why a run ended before all its trials had run. */
export interface Stop {
  reason: "cancelled" | "budget" | "fatal";
  message: string;
}

/** A finished run. It has no entry for each trial, so it stays small however often tests are repeated. */
export interface Report {
  format: typeof REPORT_FORMAT;
  run_id: string;
  verdict: Verdict;
  /** Present when the comparison decided. The run can then fail though no single test does. */
  gate?: "regression";
  /** The run from which its trials were picked to be played again. Such a sample cannot be compared. */
  rerun_of?: string;
  /** With the baseline, if the run had one. */
  comparison?: Comparison;
  /** How the judge did, if the run was a calibration. */
  calibration?: Calibration;
  /** ISO 8601. */
  started_at: string;
  finished_at: string;
  stop?: Stop;
  totals: Counts;
  /** The extra trials of all tests, if there were any. Only `tokens` and `retries` include them. */
  follow_up?: Counts;
  /** pass^1, pass^2 and so on, averaged over tests. */
  pass_k: number[];
  tokens: Usage;
  /** Of the agent's answers. Null when none was timed. */
  latency_ms: { median: number; p95: number } | null;
  /** Model calls that were made again after a provider's fault. */
  retries: number;
  /** Tool calls that no mock answered, for which the agent got an error. */
  unmocked_calls: number;
  /** Simulations that ran out of turns. */
  out_of_turns: number;
  settings: Setup & { stopping: StoppingRule };
  notes: string[];
  /** Worst and largest first. */
  clusters: Cluster[];
  /** In the order of the plan: a test's index here is its index in trial ids. */
  tests: TestReport[];
}

/** A trial without its transcript. */
export interface TrialSummary {
  id: string;
  /** The test's name. */
  test: string;
  test_id: string;
  repetition: number;
  status: TrialStatus;
  reason: string;
  blame?: Blame;
  /** It is an extra trial, played to confirm or clear a fall. */
  follow_up?: true;
}

/** A cluster's first trial, to show what went wrong. */
export interface ClusterExample {
  trial_id: string;
  reason: string;
  /** The checks that did not pass. */
  checks: CheckResult[];
}

/** `count` of `of`, with Wilson's 95% interval. */
export interface Share {
  count: number;
  of: number;
  rate: number | null;
  interval: [number, number] | null;
}

export interface Disagreement {
  case: string;
  /** The calibration's own trial, whose transcript has the judge's whole answer. */
  trial_id: string;
  label: "passed" | "failed";
  /** The judge's. */
  reason: string;
}

export interface Calibration {
  cases: number;
  /** Cases on which the judge gave no verdict. They are in none of the figures. */
  ungraded: number;
  agreement: Share;
  kappa: ReturnType<typeof cohensKappa>;
  /** Of the cases that should fail. */
  false_passes: Share;
  /** Of the cases that should pass. */
  false_failures: Share;
  /** False passes first: they are the ones that let a fault ship. */
  disagreements: Disagreement[];
}
