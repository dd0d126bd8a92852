import { resolve } from "node:path";
import { type Case, exampleCases, planCalibration } from "#core/calibration/cases";
import type { Plan } from "#core/runs/plan";
import { modelFor } from "#core/tests/compile/reader";
import { hasStore } from "#local/open-store";
import { Problems, Refusal } from "#service/refusal";
import { markedCases } from "#service/results/marks";
import type { Secrets } from "../planning/secrets";
import { findUnmetNeeds } from "../planning/unmet-needs";
import { type DataFlags, dataDirectoryOf, withStore } from "../results/data-directory";
import { planSuite, type SuiteFlags } from "../run/plan-suite";
import { locate } from "../suite/locate";
import { readLabels } from "./read-labels";

export interface CaseFlags extends SuiteFlags, DataFlags {
  examples?: boolean;
  marks?: boolean;
  labels?: string;
}

const NO_CASES =
  "There is nothing to calibrate on. Give a test success_examples or failure_examples, mark judged trials with `rehearse mark`, or pass --labels FILE.";

/** The plan of a calibration, with the secrets that its judge needs and the data directory to keep it in. */
export async function gatherCases(
  path: string | undefined,
  flags: CaseFlags,
): Promise<{ plan: Plan; secrets: Secrets; directory: string }> {
  const byDefault = !flags.examples && !flags.marks && !flags.labels;
  const needsSuite = path !== undefined || byDefault || flags.examples || !flags.judgeModel;
  const location = needsSuite ? locate(path) : new Problems().attempt(() => locate());
  const suite = location && (await planSuite(location, { ...flags, judgeOnly: true }));
  const directory = dataDirectoryOf(location?.file ?? resolve("rehearse.yaml"), flags);

  const cases: Case[][] = [flags.labels ? readLabels(flags.labels) : []];
  if (suite && (byDefault || flags.examples)) {
    cases.push(suite.plan.tests.flatMap((planned) => exampleCases(planned, suite.plan, Date.now())));
  }
  if ((byDefault || flags.marks) && hasStore(directory)) cases.push(await withStore(directory, markedCases));
  if (cases.flat().length === 0) throw new Refusal(NO_CASES);

  const judge = suite ? modelFor("judge", suite.plan) : flags.judgeModel && { model: flags.judgeModel };
  if (!judge)
    throw new Refusal(
      'There is no judge to calibrate. Add "judge: {model: NAME}" to the suite, or pass --judge-model.',
    );
  const plan = planCalibration(cases.flat(), judge);
  const secrets = suite?.secrets ?? new Map();
  const judged = [{ name: "any", success_condition: "any" }];
  const unmet = findUnmetNeeds(plan, judged, { secrets, directory, judgeOnly: true });
  if (unmet.length > 0) throw new Refusal(unmet);
  return { plan, secrets, directory };
}
