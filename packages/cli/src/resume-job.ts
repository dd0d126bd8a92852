import { dirname } from "node:path";
import type { Plan } from "#core/plan";
import { hasStore } from "#local/open-store";
import { loadPlan } from "#pipeline/frozen";
import type { Table } from "#pipeline/ports";
import { listRuns, type Run } from "#pipeline/runs";
import { withStore } from "./data-directory";
import { shownPath } from "./documents/read-text";
import { secretsOfSuite } from "./plan-suite";
import type { Secrets } from "./planning/secrets";
import { findUnmetNeeds } from "./planning/unmet-needs";
import { Refusal } from "./refusal";
import { baselineFileOf, originOf, recallFlags } from "./run-origin";
import type { RunFlags } from "./run-suite";
import { type Job, newJob } from "./start-locally";
import type { SuiteLocation } from "./suite/find-suite";

export interface Resumption {
  job: Job;
  secrets: Secrets;
  /** Those that were given, over those that the run started with. */
  flags: RunFlags;
  baselineFile?: string;
}

const wasCutShort = (run: Run | undefined) => run?.stop?.reason === "fatal";

/** Runs go on with the plans that they started with. Only written-out secrets are read from the suite again. */
export async function resumeJob(
  location: SuiteLocation,
  directory: string,
  given: RunFlags,
): Promise<Resumption> {
  const id = typeof given.resume === "string" ? given.resume : undefined;
  const nothing = new Refusal(
    `${shownPath(location.file)} has no run ${id ? `${id} ` : ""}to resume in ${shownPath(directory)}.`,
  );
  if (!hasStore(directory)) throw nothing;
  return withStore(directory, async ({ table, blobs }) => {
    const runs = await findRuns(table, originOf(location.file, directory).suite, id);
    const [first] = runs;
    if (!first?.owner) throw nothing;
    const flags = recallFlags(first, directory, given);
    const loaded = await Promise.all(runs.map(async (run) => ({ run, plan: await loadPlan(blobs, run.id) })));
    const finished = runs.every((run) => run.result);
    // A finished run never changes, so one that a provider cut short goes on as a new run.
    const continues = finished && runs.some(wasCutShort);
    const secrets = await secretsFor(
      finished && !continues ? [] : loaded.map(({ plan }) => plan),
      location,
      flags,
    );
    const requests = loaded.map(({ run: { id, agent, name, origin }, plan }) => ({
      plan: { ...plan, continues: id },
      agent,
      name,
      origin,
    }));
    return {
      job: continues ? newJob(requests) : { owner: first.owner, begin: async () => runs },
      secrets,
      flags,
      baselineFile: baselineFileOf(first, directory) ?? flags.baseline,
    };
  });
}

/**
 * The run with that id, or else the suite's latest unfinished run, or else its latest, whose reports may be
 * unwritten. With it come the variants that were started beside it, in their order.
 */
async function findRuns(table: Table, suite: string, id: string | undefined): Promise<Run[]> {
  const runs: Run[] = [];
  for await (const run of listRuns(table)) {
    if (run.id === id && run.owner === "serve") {
      throw new Refusal("That run belongs to `rehearse serve`, which finishes it when it starts.");
    }
    if (run.origin.suite === suite && run.owner !== "serve") runs.push(run);
  }
  const [latest] = runs;
  // Finishing an older run must not take the place of a verdict against the agent as it is now.
  const byDefault =
    wasCutShort(latest) || latest?.result?.verdict === "failed"
      ? latest
      : (runs.find((run) => !run.result) ?? latest);
  const chosen = id ? runs.find((run) => run.id === id) : byDefault;
  return runs.filter((run) => chosen && run.owner === chosen.owner).reverse();
}

async function secretsFor(plans: Plan[], location: SuiteLocation, flags: RunFlags): Promise<Secrets> {
  const unmetWith = (secrets: Secrets) =>
    plans.flatMap((plan) => {
      const tests = plan.tests.map(({ test }) => test);
      const judgeOnly = plan.purpose === "rejudge";
      return findUnmetNeeds(plan, tests, { secrets, directory: dirname(location.file), judgeOnly });
    });
  const secrets = unmetWith(new Map()).length > 0 ? await secretsOfSuite(location, flags) : new Map();
  const unmet = unmetWith(secrets);
  if (unmet.length > 0) throw new Refusal(unmet);
  return secrets;
}
