import type { Counts, Verdict } from "../results/outcomes";
import type { Usage } from "../results/trial";
import type { Difference } from "../statistics/difference";
import type { FollowUpResult } from "../statistics/follow-up";

export type ChangeVerdict = "regressed" | "improved" | "no_change_detected" | "inconclusive";

export const verdictOfChange: Record<ChangeVerdict, Verdict> = {
  regressed: "failed",
  inconclusive: "inconclusive",
  improved: "passed",
  no_change_detected: "passed",
};

export const isChange = (verdict: ChangeVerdict | Unpaired): verdict is ChangeVerdict =>
  verdict in verdictOfChange;

/** Why a test's two results do not measure the same thing. */
export type Unpaired = "added" | "removed" | "edited" | "judge_changed" | "simulator_changed";

export interface Side extends Counts {
  pass_rate: number | null;
  interval: [number, number] | null;
}

export interface TestComparison {
  id: string;
  name: string;
  folder: string[];
  verdict: ChangeVerdict | Unpaired;
  before: Side | null;
  after: Side | null;
  /** Null unless the test is paired and was graded in both runs. */
  change: (Difference & { p_drop: number }) | null;
  /** What came of its extra trials, if it was played further. */
  follow_up?: FollowUpResult;
}

/** Spent once on the suite and once on all single tests together, so false alarms stay under 5%. */
export const ALPHA = 0.025;

/** Its fall would count if it were the only test, but not after correcting for the others. */
export function fellUnnamed({ verdict, change }: TestComparison): boolean {
  return verdict === "no_change_detected" && change !== null && change.p_drop <= ALPHA;
}

export interface ClusterChange {
  id: string;
  title: string;
  change: "new" | "persisting" | "gone";
  /** Failed trials in each run. */
  before: number;
  after: number;
  /** The tests that it touches in the later run or, if it is gone, in the earlier. */
  tests: number;
}

export interface SettingChange {
  /** Such as `agent.prompt` or `judge.model`. */
  setting: string;
  before: unknown;
  after: unknown;
}

export interface ComparedRun {
  run_id: string;
  started_at?: string;
  /** The mean over the paired tests that were graded in both runs. */
  pass_rate: number | null;
  /** Those that its tokens were spent on. */
  trials: number;
  tokens?: Usage;
  latency_ms: { median: number; p95: number } | null;
}

/** What runs of this size cannot rule out. */
export interface BlindSpot {
  /** A smaller drop in the mean pass rate is missed more than one time in five. Null if any drop may be. */
  suite_drop: number | null;
  /** The repeats that would show a smaller drop than that. */
  settle: { drop: number; repeats: number } | null;
  /** A lone flawless test is named once it falls to this many passes. Null if it never is. */
  single_test: { passed: number; of: number } | null;
}

export type Obstacle =
  | "nothing_paired"
  | "too_many_errors"
  | "baseline_never_passed"
  | "too_few_trials"
  | "unconfirmed_fall"
  | "nothing_passed";

export interface Comparison {
  format: number;
  verdict: ChangeVerdict;
  /** Present when it is inconclusive. */
  obstacle?: Obstacle;
  before: ComparedRun;
  after: ComparedRun;
  /** The test across all paired tests. Null when none was graded in both runs. */
  suite: (Difference & { verdict: ChangeVerdict; tests: number; p_drop: number; p_rise: number }) | null;
  blind_spot: BlindSpot | null;
  /** Worst first. */
  tests: TestComparison[];
  clusters: ClusterChange[];
  settings: SettingChange[];
  notes: string[];
}

/** Whether a comparison found a fall, confirmed or not. */
export function mayBeWorse(comparison: Comparison | undefined): boolean {
  return comparison?.verdict === "regressed" || comparison?.obstacle === "unconfirmed_fall";
}
