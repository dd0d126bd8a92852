import type { Report } from "#core/results/report";
import { parseTrialId, type TrialKey } from "#core/runs/trial-id";
import type { Results } from "#formats/reports/results";
import type { Store } from "#pipeline/ports";
import { readResults } from "#pipeline/read-trials";
import { getRun, listRuns, type Run } from "#pipeline/runs";
import { notFound, refusal } from "../refusal";

const MAX_ID_LENGTH = 200;

export async function findRun({ table }: Store, id: string): Promise<Run> {
  const run = id.length <= MAX_ID_LENGTH ? await getRun(table, id) : undefined;
  if (!run) throw notFound("run", id);
  return run;
}

/** `latest` is the newest finished run that is no variant, second grading or resubmission. */
export async function findRunOrLatest(store: Store, id: string): Promise<Run> {
  if (id !== "latest") return findRun(store, id);
  for await (const run of listRuns(store.table)) if (run.result && !run.purpose) return run;
  throw refusal("not_found", "document_not_found", 'No run has finished, so there is no "latest".');
}

export function trialKeyOf(id: string): TrialKey {
  const key = id.length <= MAX_ID_LENGTH ? parseTrialId(id) : undefined;
  if (!key) throw notFound("trial", id);
  return key;
}

export async function finishedResults(store: Store, run: Run): Promise<Results> {
  const results = await readResults(store, run);
  if (results) return results;
  throw refusal("conflict", "run_not_finished", `${run.id} has not finished, so it has no report yet.`);
}

export async function finishedReport(store: Store, run: Run): Promise<Report> {
  return (await finishedResults(store, run)).report;
}
