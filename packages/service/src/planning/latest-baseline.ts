import type { Report } from "#core/results/report";
import { loadReport, loadScores } from "#pipeline/plans-and-reports";
import type { Store } from "#pipeline/ports";
import { listRuns, type Run } from "#pipeline/runs";

const RUNS_LOOKED_AT = 2000;
const RUNS_WEIGHED = 50;
/** A run need not have the tests that were added since. */
const ENOUGH_COVERAGE = 0.8;

export interface BaselineWanted {
  testIds: string[];
  environment: string | undefined;
  /** The comparison will decide the run. */
  isGate: boolean;
  isOfAgent(run: Run): boolean;
}

const environmentOf = ({ environment = "production" }: { environment?: string }) => environment;

/**
 * Newest first. Once an agent has met the regression gate, only a run that passed can be its next baseline.
 * Otherwise running a broken agent twice, with the gate or without, would open the gate. Before then, a run that
 * failed can be one too, unless it was itself compared and seen to fall.
 */
async function eligibleRuns({ table }: Store, wanted: BaselineWanted): Promise<Run[]> {
  const runs: Run[] = [];
  let lookedAt = 0;
  for await (const run of listRuns(table)) {
    if (++lookedAt > RUNS_LOOKED_AT) break;
    if (!run.purpose && wanted.isOfAgent(run) && environmentOf(run) === environmentOf(wanted)) runs.push(run);
  }
  const firstGated = runs.findLastIndex(({ gated }) => gated);
  return runs.filter(
    ({ result, stop }, index) =>
      !stop &&
      (result?.verdict === "passed" ||
        (result?.verdict === "failed" && index > firstGated && !result.maybe_worse)),
  );
}

/**
 * What "latest" means: the newest eligible run that has about as many of these tests as any, so not a try of one.
 * The gate prefers one that passed, or adding the gate to a command that had just failed would make it pass.
 */
export async function latestBaseline(store: Store, wanted: BaselineWanted): Promise<Report | undefined> {
  const ids = new Set(wanted.testIds);
  const isPreferred = ({ result }: Run) => !wanted.isGate || result?.verdict === "passed";
  const weighed: { run: Run; covers: number }[] = [];
  for (const run of (await eligibleRuns(store, wanted)).slice(0, RUNS_WEIGHED)) {
    const covers = (await loadScores(store.blobs, run)).filter(([id]) => ids.has(id)).length;
    weighed.push({ run, covers });
    if (covers >= ENOUGH_COVERAGE * ids.size && isPreferred(run)) break;
  }
  const best = Math.max(...weighed.map(({ covers }) => covers));
  const fit = weighed.filter(({ covers }) => covers >= ENOUGH_COVERAGE * best);
  const chosen = fit.find(({ run }) => isPreferred(run)) ?? fit[0];
  return chosen && loadReport(store.blobs, chosen.run);
}
