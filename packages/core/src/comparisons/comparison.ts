import type { Verdict } from "../results/outcomes";
import type { ChangeVerdict, Comparison, TestComparison, Unpaired } from "./schema";

export type {
  BlindSpot,
  ChangeVerdict,
  ClusterChange,
  ComparedRun,
  Comparison,
  Obstacle,
  SettingChange,
  Side,
  TestComparison,
  Unpaired,
} from "./schema";

export const verdictOfChange: Record<ChangeVerdict, Verdict> = {
  regressed: "failed",
  inconclusive: "inconclusive",
  improved: "passed",
  no_change_detected: "passed",
};

export const isChange = (verdict: ChangeVerdict | Unpaired): verdict is ChangeVerdict =>
  verdict in verdictOfChange;

/** Spent once on the suite and once on all single tests together, so false alarms stay under 5%. */
export const ALPHA = 0.025;

/** Its fall would count if it were the only test, but not after correcting for the others. */
export function fellUnnamed({ verdict, change }: TestComparison): boolean {
  return verdict === "no_change_detected" && change !== null && change.p_drop <= ALPHA;
}

/** Whether a comparison found a fall, confirmed or not. */
export function mayBeWorse(comparison: Comparison | undefined): boolean {
  return comparison?.verdict === "regressed" || comparison?.obstacle === "unconfirmed_fall";
}
