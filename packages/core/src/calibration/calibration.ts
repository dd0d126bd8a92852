import { statusAt } from "../results/outcomes";
import type { Calibration, Report, Share } from "../results/report";
import type { PlannedTest } from "../runs/plan";
import { trialId } from "../runs/trial-id";
import { cohensKappa } from "../statistics/kappa";
import { wilsonInterval } from "../statistics/wilson";

function share(count: number, of: number): Share {
  return { count, of, rate: of === 0 ? null : count / of, interval: wilsonInterval(count, of) };
}

/** Holds the judge's verdicts in a finished calibration run against the labels in its plan. */
export function calibrationOf(cases: PlannedTest[], report: Report): Calibration {
  const graded = cases.flatMap(({ id, label }, test) => {
    const result = report.tests[test];
    const status = result && statusAt(result.outcomes, 0);
    if (!label || (status !== "passed" && status !== "failed")) return [];
    const trial_id = trialId({ run: report.run_id, test, repetition: 0 });
    return [{ case: id, trial_id, label, status, reason: result?.clusters[0]?.reason ?? "" }];
  });
  const cell = (label: string, status: string) =>
    graded.filter((one) => one.label === label && one.status === status);
  const [falsePasses, falseFailures] = [cell("failed", "passed"), cell("passed", "failed")];
  const [both, neither] = [cell("passed", "passed").length, cell("failed", "failed").length];
  return {
    cases: cases.length,
    ungraded: cases.length - graded.length,
    agreement: share(both + neither, graded.length),
    kappa: cohensKappa({ both, neither, onlyFirst: falseFailures.length, onlySecond: falsePasses.length }),
    false_passes: share(falsePasses.length, falsePasses.length + neither),
    false_failures: share(falseFailures.length, falseFailures.length + both),
    disagreements: [...falsePasses, ...falseFailures].map(({ status, ...disagreement }) => disagreement),
  };
}
