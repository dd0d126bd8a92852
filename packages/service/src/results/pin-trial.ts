import { type TrialKey, trialId } from "#core/runs/trial-id";
import { type Pinned, pinFailure } from "#formats/made-tests/pin";
import { describeReplaced, replacePersonalData } from "#formats/personal-data/personal-data";
import { loadPlan } from "#pipeline/plans-and-reports";
import type { Store } from "#pipeline/ports";
import { readTranscript } from "#pipeline/read-trials";

export interface PinRequest {
  /** An index into the trial's own turns. */
  turn?: number;
  name?: string;
  keepPersonalData?: boolean;
}

/** Undefined when the trial has no transcript. */
export async function pinTrial(
  store: Store,
  key: TrialKey,
  { turn, name, keepPersonalData }: PinRequest,
): Promise<Pinned | undefined> {
  const transcript = await readTranscript(store, key);
  const plan = transcript && (await loadPlan(store.blobs, key.run));
  const test = plan?.tests[key.test]?.test;
  if (!transcript || !plan || !test) return undefined;
  const pinned = pinFailure({ id: trialId(key), test, setup: plan, transcript }, turn);
  if ("problem" in pinned) return pinned;

  const named = { ...pinned.test, ...(name && { name }) };
  // What tests and mocks say is in the suite already. Recordings and real tools speak of real people.
  const results = transcript.turns
    .flatMap((one) => (one.role === "agent" && one.calls) || [])
    .map(({ result }) => result?.source);
  const isReal = plan.agent.type === "recorded" || results.includes("real") || results.includes("reported");
  if (keepPersonalData || !isReal) return { ...pinned, test: named };
  const { document, counts } = replacePersonalData(named);
  const replaced = describeReplaced([counts]);
  return {
    test: document,
    notes: [...pinned.notes, ...(replaced ? [`Replaced ${replaced} with stand-ins.`] : [])],
  };
}
