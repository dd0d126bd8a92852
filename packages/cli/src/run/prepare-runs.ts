import { basename, dirname } from "node:path";
import { comparableSchema } from "#core/comparisons/comparable";
import type { Plan } from "#core/runs/plan";
import { planRejudging } from "#core/runs/rejudge";
import { hasStore } from "#local/open-store";
import { loadPlan, loadReport } from "#pipeline/plans-and-reports";
import type { Store } from "#pipeline/ports";
import type { RunRequest } from "#pipeline/start-run";
import { type BaselineWanted, latestBaseline } from "#service/planning/latest-baseline";
import { Refusal } from "#service/refusal";
import { shownPath } from "../documents/read-text";
import type { ReportFlags } from "../output/report-files";
import type { Secrets } from "../planning/secrets";
import type { DataFlags } from "../results/data-directory";
import { withStore } from "../results/data-directory";
import { withRun } from "../results/find-run";
import { readComparable } from "../results/read-comparable";
import type { SuiteLocation } from "../suite/find-suite";
import { planVariants, type SuiteFlags } from "./plan-suite";
import { originOf } from "./run-origin";

export interface PrepareFlags extends SuiteFlags {
  baseline?: string;
  rejudge?: string;
  gate?: "pass-rate" | "regression";
}

export interface PreparedRuns {
  /** One for each variant. */
  requests: RunRequest[];
  secrets: Secrets;
  /** The files that they were read from. */
  files: string[];
}

/** All that comes before the first call. `directory` is the data directory, which holds the earlier runs. */
export async function prepareRuns(
  location: SuiteLocation,
  directory: string,
  flags: PrepareFlags,
): Promise<PreparedRuns> {
  const isGate = flags.gate === "regression";
  if (isGate && !flags.baseline) throw new Refusal("--gate regression needs a --baseline to compare with.");
  if (flags.server && flags.baseline === "latest")
    throw new Refusal("With --server, --baseline takes a run's id or a file.");
  const variants = await planVariants(location, { ...flags, judgeOnly: Boolean(flags.rejudge) });
  const origin = originOf(location.file, directory);
  const testIds = variants[0]?.plan.tests.map(({ id }) => id) ?? [];
  const earlier =
    flags.baseline === "latest"
      ? await readLatestBaseline(directory, origin.suite, {
          testIds,
          environment: variants[0]?.plan.environment,
          isGate,
        })
      : flags.baseline &&
        (await readComparable(flags.baseline, { dataDir: directory, server: flags.server }));
  const baseline = earlier ? { report: earlier, is_gate: isGate } : undefined;
  const requests = variants.map(async ({ name, plan }): Promise<RunRequest> => {
    const agent = {
      id: plan.agent.name ?? origin.suite,
      name: plan.agent.name ?? basename(dirname(location.file)),
    };
    const request = flags.rejudge ? await rejudging(plan, flags.rejudge, directory) : { plan, agent, name };
    const max_tokens = plan.max_tokens && Math.ceil(plan.max_tokens / variants.length);
    return { ...request, plan: { ...request.plan, baseline, max_tokens }, origin };
  });
  return {
    requests: await Promise.all(requests),
    secrets: new Map(variants.flatMap(({ secrets }) => [...secrets])),
    files: variants.flatMap(({ files }) => files),
  };
}

async function readLatestBaseline(
  directory: string,
  suite: string,
  wanted: Omit<BaselineWanted, "isOfAgent">,
) {
  const find = (store: Store) =>
    latestBaseline(store, { ...wanted, isOfAgent: (run) => run.origin.suite === suite });
  const report = hasStore(directory) && (await withStore(directory, find));
  if (report) return comparableSchema.parse(report);
  throw new Refusal(
    `"latest" names no run: this suite has none that can be a baseline in ${shownPath(directory)}.`,
  );
}

function rejudging(today: Plan, subject: string, directory: string) {
  return withRun(subject, { dataDir: directory }, async ({ blobs }, run) => {
    const { id } = run;
    const report = await loadReport(blobs, run);
    if (!report) throw new Refusal(`The run ${id} has not finished, so it cannot be graded again.`);
    const plan = planRejudging(await loadPlan(blobs, id), report, today);
    if (plan.tests.length > 0) return { plan, agent: run.agent, name: "graded again" };
    throw new Refusal(
      `${id} has a conversation for none of these tests: they are new, or more than their checks has changed.`,
    );
  });
}

export interface RunFlags extends PrepareFlags, ReportFlags, DataFlags {
  concurrency?: number;
  resume?: string | true;
}
