import { type TrialKey, trialId } from "#core/runs/trial-id";
import { maskTest } from "#core/secrets/mask-stored";
import { loadPlan } from "#pipeline/plans-and-reports";
import type { Store } from "#pipeline/ports";
import { readTranscript } from "#pipeline/read-trials";
import { notFound } from "../refusal";
import type { PinnedTest } from "../schemas/findings";
import { makeTests } from "./make-tests";

export interface PinRequest {
  /** An index into the trial's own turns. */
  turn?: number;
  name?: string;
  keepPersonalData?: boolean;
}

/** A refusal's path is `turn` when naming the faulty turn may help. */
export async function pinTrial(store: Store, key: TrialKey, request: PinRequest): Promise<PinnedTest> {
  const id = trialId(key);
  const transcript = await readTranscript(store, key);
  const plan = transcript && (await loadPlan(store.blobs, key.run));
  const test = plan?.tests[key.test]?.test;
  if (!transcript || !plan || !test) throw notFound("finished trial", id);
  const trial = { id, test: maskTest(plan, test), setup: plan, transcript };
  const { tests, notes } = await makeTests({ trial }, request);
  return { test: tests[0].test, notes: [...tests[0].notes, ...notes] };
}
