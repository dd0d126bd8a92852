import { groupBy } from "#core/data/group-by";
import { PENDING } from "#core/results/outcomes";
import type { Report } from "#core/results/report";
import type { Plan } from "#core/runs/plan";
import { trialId } from "#core/runs/trial-id";
import { firstTarget } from "#pipeline/layout";
import { loadPlan, loadReport } from "#pipeline/plans-and-reports";
import type { Store } from "#pipeline/ports";
import type { Run } from "#pipeline/runs";
import { readProgress } from "#pipeline/summaries";
import { MAX_RESPONSE_BYTES, payloadBytes } from "../limits";
import { tooLarge } from "../refusal";
import type { Invocation, ResultGroup } from "../schemas/invocations";
import type { RunSummary } from "../schemas/runs";
import { childrenOf } from "./children";
import { readOverlay, type Shown, shownTrials, wireStatus } from "./overlay";
import { asStarted, viewRun, viewStartedRun } from "./summarise";
import { Filler, type Slot, slotsOf } from "./test-runs";

/** No test run takes less than about 200 bytes. */
const MAX_TEST_RUNS = MAX_RESPONSE_BYTES / 200;
/** For the figures that are filled in last. */
const SLACK_BYTES = 100;

const readInPages = (id: string) => `Read its trials in pages with GET /v1/runs/${id}/trials.`;
const roomAfter = (invocation: Invocation) =>
  MAX_RESPONSE_BYTES - SLACK_BYTES - payloadBytes(JSON.stringify(invocation));

function resultGroups(run: Run, overlay: Shown[][], reports: Map<Run, Report | undefined>): ResultGroup[] {
  const clusterOf = ({ run: own, test, repetition }: Shown) =>
    reports.get(own)?.tests[test]?.clusters.find(({ repetitions }) => repetitions.includes(repetition));
  return (reports.get(run)?.tests ?? []).map(({ id, name, verdict, pass_rate, interval }, test) => {
    const trials = (overlay[test] ?? []).map((shown, repetition) => ({
      shown,
      repetition,
      cluster: clusterOf(shown),
    }));
    const buckets = [...groupBy(trials, ({ cluster }) => cluster?.id).values()].flatMap((alike) => {
      const { shown, cluster } = alike[0] ?? {};
      if (!shown || !cluster) return [];
      const test_run_ids = alike.map(({ repetition }) => trialId({ run: run.id, test, repetition }));
      const { title, reason } = cluster;
      return [{ test_run_ids, title, reason, status: wireStatus(shown), cluster_id: cluster.id }];
    });
    return { test_id: id, test_name: name, buckets, verdict, pass_rate, interval };
  });
}

function invocationOf(summary: RunSummary, plan: Plan, slots: Slot[], groups?: ResultGroup[]): Invocation {
  const repeats = plan.tests.some(({ repeat }) => repeat > 1);
  return {
    ...summary,
    created_at: summary.created_at_unix_secs,
    test_runs: slots.map(({ entry }) => entry),
    bucketing_status: repeats ? (groups ? "completed" : "pending") : null,
    result_groups: (repeats && groups) || [],
    transcripts_omitted: 0,
  };
}

/** Every trial is listed, or the answer is a refusal. Room goes first to what did not pass. */
export async function readInvocation(store: Store, run: Run): Promise<Invocation> {
  const progress = await readProgress(store.table, run);
  if (progress.total > MAX_TEST_RUNS) throw tooLarge(readInPages(run.id));
  const [plan, [children = []]] = await Promise.all([
    loadPlan(store.blobs, run.id),
    childrenOf(store, [run]),
  ]);
  const overlay = await readOverlay(store, run, children);
  const family = [run, ...children.map((child) => child.run)];
  const reports = new Map(
    await Promise.all(family.map(async (one) => [one, await loadReport(store.blobs, one)] as const)),
  );
  const groups = family.every(({ result }) => result) ? resultGroups(run, overlay, reports) : undefined;

  const slots = slotsOf(run, plan, overlay);
  const invocation = invocationOf(viewRun(run, progress, children, overlay), plan, slots, groups);
  const room = roomAfter(invocation);
  if (room < 0) throw tooLarge(readInPages(run.id));

  const passes = slots.filter(({ shown }) => shown.status === "passed");
  const others = slots.filter(({ shown }) => shown.status && shown.status !== "passed");
  const filler = new Filler(store, room);
  await filler.addReasons(others);
  await filler.addTranscripts(others);
  await filler.addReasons(passes);
  await filler.addTests(slots);
  await filler.addTranscripts(passes);
  const played = slots.filter(({ shown }) => shown.status && shown.status !== "skipped");
  return { ...invocation, transcripts_omitted: played.length - filler.transcripts };
}

/**
 * The answer to starting a run, with every trial pending. A run that is started cannot be refused, so one too large
 * to list shows its first trials and says so. They keep a client polling, and the poll is then refused by name.
 */
export async function startedInvocation(store: Store, started: Run): Promise<Invocation> {
  const run = asStarted(started);
  // The plan of a run that this request wrote is in memory.
  const plan = await loadPlan(store.blobs, run.id);
  const pending = (outcomes: string[]) => slotsOf(run, plan, shownTrials(run, outcomes));
  const summary = viewStartedRun(run);
  const slots =
    run.trials > MAX_TEST_RUNS
      ? []
      : pending(plan.tests.map((test) => PENDING.repeat(firstTarget(plan, test))));
  const invocation = invocationOf(summary, plan, slots);
  const room = roomAfter(invocation);
  if (slots.length > 0 && room >= 0) {
    await new Filler(store, room).addTests(slots, async () => plan);
    return invocation;
  }
  const notice = `The run has started, and is too large for test_runs to list it all. ${readInPages(run.id)}`;
  return { ...invocationOf(summary, plan, pending(plan.tests.slice(0, 100).map(() => PENDING))), notice };
}
