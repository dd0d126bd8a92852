import { pMapIterable } from "p-map";
import * as z from "zod";
import { type Case, trialCase } from "#core/calibration/cases";
import { type TrialKey, trialId } from "#core/runs/trial-id";
import { testSchema } from "#core/tests/schema";
import { loadPlan } from "#pipeline/plans-and-reports";
import { FAN_OUT, type Key, type Store, type Table } from "#pipeline/ports";
import { readTranscript } from "#pipeline/read-trials";
import { readAll, recordsOf } from "#pipeline/records";
import { type Paging, pageFields, takePage } from "../paging";
import { refusal } from "../refusal";
import { findRun, trialKeyOf } from "../runs/find-run";

export const markRequestSchema = z.object({
  mark: z.enum(["right", "wrong"]),
  note: z.string().max(2000).optional(),
});
export type MarkRequest = z.infer<typeof markRequestSchema>;

export const markSchema = z
  .object({
    trial_id: z.string(),
    mark: markRequestSchema.shape.mark,
    label: z.enum(["passed", "failed"]).describe("The verdict that the trial should have had"),
    judged: z.boolean().describe("The judge decided the verdict. Only then does the mark tell of the judge"),
    note: z.string().optional(),
    marked_at: z.int().describe("Epoch milliseconds"),
  })
  .meta({ id: "Mark", description: "A person's view of a trial's verdict, which it never changes" });
export type Mark = z.infer<typeof markSchema>;

const markedTrialSchema = markSchema.extend({
  test_info: testSchema.describe("The test as it was when the run started"),
});
export type MarkedTrial = z.infer<typeof markedTrialSchema>;

export const markPageSchema = z.object({ marks: z.array(markedTrialSchema), ...pageFields });
export type MarkPage = z.infer<typeof markPageSchema>;

const PARTITION = "marks";
const markKey = (trial: TrialKey): Key => ({ partition: PARTITION, sort: trialId(trial) });

export async function markTrial(
  store: Store,
  trial: TrialKey,
  request: MarkRequest,
  now: number,
): Promise<Mark> {
  const id = trialId(trial);
  const [, transcript] = await Promise.all([findRun(store, trial.run), readTranscript(store, trial)]);
  if (!transcript || transcript.status === "errored") {
    const message = `${id} has no verdict to mark: it errored, was skipped, has not finished, or does not exist.`;
    throw refusal("not_found", "trial_not_graded", message);
  }
  const shouldPass = (transcript.status === "passed") === (request.mark === "right");
  const failedByCode = transcript.checks.some(
    ({ status, reason }) => status === "failed" && reason === undefined,
  );
  const data: Mark = {
    trial_id: id,
    ...request,
    marked_at: now,
    label: shouldPass ? "passed" : "failed",
    judged: transcript.usage.judge.calls > 0 && !failedByCode,
  };
  await recordsOf<Mark>(store.table).put({ ...markKey(trial), version: 1, data });
  return data;
}

export async function getMark(table: Table, trial: TrialKey): Promise<Mark | undefined> {
  return (await recordsOf<Mark>(table).get(markKey(trial)))?.data;
}

export async function removeMark(store: Store, trial: TrialKey): Promise<void> {
  await findRun(store, trial.run);
  await store.table.delete(markKey(trial));
}

/** In the order of the trials' ids, from past the trial `after`. */
export async function* listMarks({ table, blobs }: Store, after?: string): AsyncGenerator<MarkedTrial> {
  const withTest = async ({ data }: { data: Mark }) => {
    const { run, test } = trialKeyOf(data.trial_id);
    const planned = (await loadPlan(blobs, run)).tests[test];
    return planned ? [{ ...data, test_info: planned.test }] : [];
  };
  const marks = readAll(recordsOf<Mark>(table), { partition: PARTITION, after });
  for await (const found of pMapIterable(marks, withTest, { concurrency: FAN_OUT })) yield* found;
}

export async function pageMarks(store: Store, { cursor, page_size }: Paging): Promise<MarkPage> {
  async function* withCursors(): AsyncGenerator<[string, MarkedTrial]> {
    for await (const mark of listMarks(store, cursor)) yield [mark.trial_id, mark];
  }
  const { items, ...page } = await takePage(withCursors(), page_size);
  return { marks: items, ...page };
}

/** Only the trials that the judge decided. */
export async function casesOfMarks(marks: AsyncIterable<MarkedTrial> | MarkedTrial[]): Promise<Case[]> {
  const cases: Case[] = [];
  for await (const { trial_id: id, judged, test_info: test, label } of marks) {
    if (judged) cases.push(trialCase(id, trialKeyOf(id), test, label));
  }
  return cases;
}

export const markedCases = (store: Store) => casesOfMarks(listMarks(store));
