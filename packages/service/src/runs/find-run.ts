import type { Report } from "#core/results/report";
import { loadReport } from "#pipeline/plans-and-reports";
import type { Store } from "#pipeline/ports";
import { getRun, type Run } from "#pipeline/runs";
import { notFound, refusal } from "../refusal";

/** Runs have no index but their age, so a search looks this far back in one request. */
export const MAX_RUNS_SEARCHED = 2000;

export async function findRun({ table }: Store, id: string): Promise<Run> {
  const run = id.length <= 200 ? await getRun(table, id) : undefined;
  if (!run) throw notFound("run", id);
  return run;
}

export const unfinished = ({ id }: Run) =>
  refusal("conflict", "run_not_finished", `${id} has not finished. Follow GET /v1/runs/${id}/progress.`);

export async function finishedReport({ blobs }: Store, run: Run): Promise<Report> {
  const report = await loadReport(blobs, run);
  if (!report) throw unfinished(run);
  return report;
}
