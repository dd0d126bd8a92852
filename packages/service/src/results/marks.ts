import pMap from "p-map";
import { type Case, trialCase } from "#core/calibration/cases";
import { parseTrialId, type TrialKey, trialId } from "#core/runs/trial-id";
import { loadPlan } from "#pipeline/plans-and-reports";
import { FAN_OUT, type Key, type Store, type Table } from "#pipeline/ports";
import { readTranscript } from "#pipeline/read-trials";
import { readAll, recordsOf } from "#pipeline/records";

/** A person's view of a trial's verdict. It is kept beside the trial, and never changes it. */
export interface Mark {
  trial_id: string;
  mark: "right" | "wrong";
  /** The verdict that the trial should have had. */
  label: "passed" | "failed";
  /** Whether the judge decided the verdict. Only then does the mark tell anything about the judge. */
  judged: boolean;
  note?: string;
  /** Epoch milliseconds. */
  marked_at: number;
}

const PARTITION = "marks";
const markKey = (trial: TrialKey): Key => ({ partition: PARTITION, sort: trialId(trial) });

/** Undefined when the trial has no verdict to mark: it errored, was skipped, or does not exist. */
export async function markTrial(
  store: Store,
  trial: TrialKey,
  view: Pick<Mark, "mark" | "note" | "marked_at">,
): Promise<Mark | undefined> {
  const transcript = await readTranscript(store, trial);
  if (!transcript || transcript.status === "errored") return undefined;
  const shouldPass = (transcript.status === "passed") === (view.mark === "right");
  const failedByCode = transcript.checks.some(
    ({ status, reason }) => status === "failed" && reason === undefined,
  );
  const judged = transcript.usage.judge.calls > 0 && !failedByCode;
  const data: Mark = { trial_id: trialId(trial), ...view, label: shouldPass ? "passed" : "failed", judged };
  await recordsOf<Mark>(store.table).put({ ...markKey(trial), version: 1, data });
  return data;
}

export async function getMark(table: Table, trial: TrialKey): Promise<Mark | undefined> {
  return (await recordsOf<Mark>(table).get(markKey(trial)))?.data;
}

export async function removeMark(table: Table, trial: TrialKey): Promise<void> {
  await table.delete(markKey(trial));
}

/** The marked trials that the judge graded, each with its test as it was then. */
export async function markedCases({ table, blobs }: Store): Promise<Case[]> {
  const toCase = async ({ data }: { data: Mark }) => {
    const trial = data.judged ? parseTrialId(data.trial_id) : undefined;
    const planned = trial && (await loadPlan(blobs, trial.run)).tests[trial.test];
    return planned ? [trialCase(data.trial_id, trial, planned.test, data.label)] : [];
  };
  const marks = readAll(recordsOf<Mark>(table), { partition: PARTITION });
  return (await pMap(marks, toCase, { concurrency: FAN_OUT })).flat();
}
