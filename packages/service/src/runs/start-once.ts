import { hash } from "node:crypto";
import { enqueueTrials } from "#pipeline/enqueue";
import { newId } from "#pipeline/ids";
import { recordsOf } from "#pipeline/records";
import { getRun, type Run } from "#pipeline/runs";
import { createRun, type RunRequest, sizeProblem } from "#pipeline/start-run";
import type { Context } from "../context";
import { deleteDocuments, loadDocuments, saveDocument } from "../documents/blobs";
import { invalid, invalidField } from "../refusal";

export interface Idempotency {
  key: string;
  /** Stands for the request. A repeat with another one is refused. */
  fingerprint?: string;
}

/** A run as it is about to be written. */
export type Prepared = Omit<RunRequest, "id" | "owner">;
type Prepare = (id: string) => Promise<Prepared>;

/** Ties a key to one run, and to the very request that any of its repeats must write. */
interface Claim {
  run: string;
  request: string;
  fingerprint?: string;
}

/** Nothing may fail once the run is written, because clients would start it again. The sweep repairs it. */
async function write(context: Context, id: string, prepared: Prepared): Promise<Run> {
  const { services, owner, reportFault } = context;
  const run = await createRun(services, { ...prepared, id, owner }).catch(async (error: unknown) => {
    const written = await getRun(services.table, id);
    if (!written) throw error;
    return written;
  });
  await enqueueTrials(services, run, 0).catch(reportFault);
  return run;
}

async function prepareChecked(prepare: Prepare, id: string): Promise<Prepared> {
  const prepared = await prepare(id);
  const problem = sizeProblem(prepared.plan);
  if (problem) throw invalidField("tests", problem);
  return prepared;
}

async function writeClaimed(context: Context, claim: Claim, prepared: Prepared): Promise<Run> {
  const run = await write(context, claim.run, prepared);
  await deleteDocuments(context.services, [claim.request]).catch(context.reportFault);
  return run;
}

/** The claim's maker may be slow, or dead. Both write the same run, so it does no harm to do its work. */
async function repeat(context: Context, claim: Claim, { fingerprint }: Idempotency): Promise<Run> {
  if (claim.fingerprint !== fingerprint) {
    const message = `This Idempotency-Key or webhook-id started ${claim.run} with a different request. Use a new one.`;
    throw invalid([{ path: ["Idempotency-Key"], message }], "header");
  }
  const [prepared] = await loadDocuments<Prepared>(context.services, [claim.request]);
  const run = await getRun(context.services.table, claim.run);
  if (run) return run;
  if (!prepared) throw new Error(`The store has lost the request of ${claim.run}.`);
  return writeClaimed(context, claim, prepared);
}

/** Starts a run. With a key it starts one, however often it is called, at once or after a crash. */
export async function startOnce(
  context: Context,
  idempotency: Idempotency | undefined,
  prepare: Prepare,
): Promise<Run> {
  const id = newId("run", context.services.now());
  if (!idempotency) return write(context, id, await prepareChecked(prepare, id));

  const claims = recordsOf<Claim>(context.services.table);
  const key = { partition: `idempotency#${hash("sha256", idempotency.key)}`, sort: "0" };
  const earlier = await claims.get(key);
  if (earlier) return repeat(context, earlier.data, idempotency);

  let prepared: Prepared;
  try {
    prepared = await prepareChecked(prepare, id);
  } catch (error) {
    // A twin may have won meanwhile, and used up what this one needed.
    const twin = await claims.get(key);
    if (!twin) throw error;
    return repeat(context, twin.data, idempotency);
  }
  const request = await saveDocument(context.services, prepared);
  const claim = { run: id, request, fingerprint: idempotency.fingerprint };
  const isOurs = await claims.put({ ...key, version: 1, data: claim }, { version: 0 });
  const winner = isOurs ? claim : ((await claims.get(key))?.data ?? claim);
  if (winner.run === id) return writeClaimed(context, claim, prepared);
  await deleteDocuments(context.services, [request]).catch(context.reportFault);
  return repeat(context, winner, idempotency);
}
