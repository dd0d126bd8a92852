import type * as z from "zod";
import type { DatedStore, Key, Store } from "#pipeline/ports";
import { recordsOf } from "#pipeline/records";
import { HOUR_MS } from "./age";
import { type PrunePage, type pruneRequestSchema, pruneRuns } from "./delete-runs";
import { finishDeletions, type Shift } from "./erase-run";
import { collectionsOf, deleteAbandonedParts, deleteOrphanedSecrets, expireLastingKeys } from "./leftovers";

const LAST_LOOK: Key = { partition: "store", sort: "leftovers" };

export function shiftOf(now: number, ms: number): Shift {
  const until = performance.now() + ms;
  return { now, hasTime: () => performance.now() < until };
}

/** True about once an hour, for one of the processes that ask. */
async function takeHourlyTurn({ table }: Store, now: number): Promise<boolean> {
  const last = await recordsOf<number>(table).get(LAST_LOOK);
  if (last && Math.abs(now - last.data) < HOUR_MS) return false;
  const version = last?.version ?? 0;
  return table.put({ ...LAST_LOOK, version: version + 1, data: now }, { version });
}

/** Resolves to whether it deleted anything. */
async function deleteLeftovers(store: DatedStore, shift: Shift): Promise<boolean> {
  for (const { catalog } of collectionsOf(store)) await catalog.eraseRemoved();
  return (await deleteAbandonedParts(store, shift)) + (await deleteOrphanedSecrets(store, shift)) > 0;
}

/** One page of `rehearse prune`. On the embedded store, which may have no server to sweep it, the last one also tidies. */
export async function prune(
  store: DatedStore,
  request: z.output<typeof pruneRequestSchema>,
  shift: Shift,
): Promise<PrunePage> {
  const page = await pruneRuns(store, request, shift);
  if (page.has_more || request.dry_run || !store.embedded) return page;
  await finishDeletions(store, shift);
  await deleteLeftovers(store, shift);
  await expireLastingKeys(store, shift);
  await store.embedded.erase({ patient: true });
  return page;
}

/** What a server does every minute, so that data goes by itself. Resolves to how many runs were past their retention. */
export async function tidyStore(store: DatedStore, shift: Shift, retentionMs?: number): Promise<number> {
  let hasDeleted = await finishDeletions(store, shift);
  let runs = 0;
  for (let cursor: string | undefined; retentionMs !== undefined && shift.hasTime(); ) {
    const page = await pruneRuns(store, { older_than: retentionMs, cursor }, shift);
    runs += page.deleted.length;
    if (page.next_cursor === null) break;
    cursor = page.next_cursor;
  }
  if (shift.hasTime() && (await takeHourlyTurn(store, shift.now))) {
    hasDeleted = (await deleteLeftovers(store, shift)) || hasDeleted;
    await expireLastingKeys(store, shift);
  }
  if (hasDeleted || runs > 0) await store.embedded?.erase();
  return runs;
}
