import type { ModelSettings } from "#core/agents/model-settings";
import { type Case, exampleCases, planCalibration } from "#core/calibration/cases";
import type { Plan } from "#core/runs/plan";
import type { RunRequest } from "#pipeline/start-run";
import { refusal } from "../refusal";
import { casesOfMarks, type MarkedTrial } from "./marks";

/** The known verdicts to hold a judge against. */
export interface CalibrationSources {
  labelled: Case[];
  /** Its tests' own examples are graded. */
  examplesOf?: Plan;
  marks?: AsyncIterable<MarkedTrial> | MarkedTrial[];
}

/** Labelled files may give several replies one id, and a plan's tests each need their own. */
function withOwnIds(cases: Case[]): Case[] {
  const seen = new Set<string>();
  return cases.map((one, index) => {
    const id = seen.has(one.id) ? `${one.id} (case ${index + 1})` : one.id;
    seen.add(id);
    return { ...one, id };
  });
}

export async function prepareCalibration(
  { labelled, examplesOf: suite, marks = [] }: CalibrationSources,
  judge: ModelSettings | undefined,
  now: number,
): Promise<Pick<RunRequest, "plan" | "agent" | "origin">> {
  const examples = suite?.tests.flatMap((planned) =>
    planned.problem ? [] : exampleCases(planned, suite, now),
  );
  const cases = [...labelled, ...(examples ?? []), ...(await casesOfMarks(marks))];
  if (cases.length === 0) {
    const message = "There is nothing to calibrate on: no test's example, marked trial or labelled reply.";
    throw refusal("invalid", "nothing_to_calibrate", message);
  }
  if (!judge) throw refusal("invalid", "no_judge_to_calibrate", "There is no judge to calibrate.");
  return {
    plan: planCalibration(withOwnIds(cases), judge),
    agent: { id: "calibration", name: "calibration" },
    origin: {},
  };
}
