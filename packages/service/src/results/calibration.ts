import type { ModelSettings } from "#core/agents/model-settings";
import { type Case, exampleCases, planCalibration } from "#core/calibration/cases";
import type { Plan, PlannedTest } from "#core/runs/plan";
import { modelFor } from "#core/tests/compile/reader";
import type { Store } from "#pipeline/ports";
import type { RunRequest } from "#pipeline/start-run";
import { refusal } from "../refusal";
import { markedCases } from "./marks";

export type CalibrationRun = Pick<RunRequest, "plan" | "agent" | "origin">;

/** Labelled files may give several replies one id, and a plan's tests each need their own. */
function withOwnIds<Test extends PlannedTest>(cases: Test[]): Test[] {
  const seen = new Set<string>();
  return cases.map((one, index) => {
    const id = seen.has(one.id) ? `${one.id} (case ${index + 1})` : one.id;
    seen.add(id);
    return { ...one, id };
  });
}

/** The first step, taken where the files are: labelled replies, and the examples of a suite's tests. */
export function draftCalibration(
  { labelled, examplesOf: suite }: { labelled: Case[]; examplesOf?: Plan },
  judge: ModelSettings | undefined,
  now: number,
): CalibrationRun {
  const examples = suite?.tests.flatMap((planned) =>
    planned.problem ? [] : exampleCases(planned, suite, now),
  );
  const plan = planCalibration(withOwnIds([...labelled, ...(examples ?? [])]), judge);
  return { plan, agent: { id: "calibration", name: "calibration" }, origin: {} };
}

/**
 * The second step, taken where the runs are. Marked tests never travel: one that came from a server could name
 * any variable of the client's environment as a secret to send.
 */
export async function completeCalibration<Draft extends { plan: Plan }>(
  draft: Draft,
  marksIn: Store | undefined,
): Promise<Draft> {
  const marked = marksIn ? await markedCases(marksIn) : [];
  const tests = withOwnIds([...draft.plan.tests, ...marked]);
  if (tests.length === 0) {
    const message = "There is nothing to calibrate on: no test's example, marked trial or labelled reply.";
    throw refusal("invalid", "nothing_to_calibrate", message);
  }
  const judge = modelFor("judge", draft.plan);
  if (!judge) throw refusal("invalid", "no_judge_to_calibrate", "There is no judge to calibrate.");
  return { ...draft, plan: { ...draft.plan, judge, tests } };
}
