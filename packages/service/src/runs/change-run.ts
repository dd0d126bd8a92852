import type { Services, Store } from "#pipeline/ports";
import { type Run, updateRun } from "#pipeline/runs";
import { stopRun } from "#pipeline/stop-run";
import { findRun } from "./find-run";
import { childrenOf } from "./resubmissions";

/** Null or an empty name brings back the run's own title, and undefined changes nothing. */
export async function renameRun(store: Store, id: string, name: string | null | undefined): Promise<Run> {
  const run = await findRun(store, id);
  if (name === undefined) return run;
  return (await updateRun(store.table, id, (stored) => ({ ...stored, name: name || undefined }))) ?? run;
}

/** Stops its resubmissions too. */
export async function cancelRun(services: Services, id: string): Promise<Run> {
  const [children = []] = await childrenOf(services, [await findRun(services, id)]);
  const stop = { reason: "cancelled", message: "The run was cancelled." } as const;
  await Promise.all([id, ...children.map(({ run }) => run.id)].map((one) => stopRun(services, one, stop)));
  return findRun(services, id);
}
