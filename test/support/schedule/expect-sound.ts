import { expect } from "vitest";
import { allOutcomes, playedTrials } from "#core/results/outcomes";
import type { Report } from "#core/results/report";
import { loadReport } from "#pipeline/plans-and-reports";
import { recordsOf } from "#pipeline/records";
import { loadTranscript, type TrialResult, trialRecordKey } from "#pipeline/results";
import { getRun, type Run } from "#pipeline/runs";
import { readProgress } from "#pipeline/summaries";
import type { Played } from "./play-schedule";
import type { Fault } from "./scenario";

/** The faults that may cost a trial's tokens twice. Repeats, delays and losses may not. */
const WASTEFUL: Fault[] = ["crash", "throttle", "falseFailure", "freeze"];
/** A worker's look at its run is a second old at most, and it then needs a few calls to take a lease. */
const STOPPING_MS = 5000;

const writesOf = ({ writes, run }: Played, field: keyof Run) =>
  writes.filter(({ partition, sort, data }) => partition === "runs" && sort === run && field in Object(data));

/** Each trial's letter in the report is that of its one result, which points at the transcript of the same play. */
async function expectCountedOnce(played: Played, report: Report): Promise<void> {
  const { backend, run, writes } = played;
  const resultKeys = writes
    .filter(({ announce }) => announce)
    .map(({ partition, sort }) => `${partition} ${sort}`);
  expect(resultKeys, "a result is written once").toEqual([...new Set(resultKeys)]);
  expect(played.orphans, "no result lacks its transcript").toEqual([]);

  let counted = 0;
  let tokens = 0;
  for (const [test, scored] of report.tests.entries()) {
    for (const [repetition, letter] of [...allOutcomes(scored)].entries()) {
      if (letter === "s") continue;
      const item = await recordsOf<TrialResult>(backend.table).get(trialRecordKey({ run, test, repetition }));
      if (!item) return expect.unreachable(`Trial ${test} ${repetition} is counted, and has no result.`);
      const { status, reason } = await loadTranscript(backend.blobs, item.data);
      expect([letter, item.data.reason]).toEqual([status[0], reason]);
      counted += 1;
      if (status !== "errored") tokens += 10;
    }
  }
  expect(playedTrials(report)).toBe(counted);
  expect(report.tokens.agent.input + report.tokens.agent.output).toBe(tokens);
  if (!report.stop) expect(resultKeys, "every result is counted").toHaveLength(counted);
}

async function expectComplete({ backend, scenario }: Played, run: Run, report: Report): Promise<void> {
  expect(report.totals.skipped, "a run that nobody stopped skips nothing").toBe(0);
  const live = await readProgress(backend.table, { ...run, result: undefined });
  expect(live, "the summaries agree with the report").toEqual(await readProgress(backend.table, run));
  for (const { outcomes, errored, verdict, follow_up } of report.tests) {
    expect(follow_up?.skipped ?? 0, "nor does a follow-up").toBe(0);
    if (follow_up?.errored === 0 && errored === 0)
      expect(follow_up.result, "a follow-up goes on until it decides").not.toBe("undecided");
    if (scenario.plan.stopping.kind === "fixed")
      expect(outcomes).toHaveLength(scenario.plan.tests[0]?.repeat ?? 0);
    else if (errored === 0 && !follow_up?.errored)
      expect(verdict, "a sequential rule goes on until it decides").not.toBe("inconclusive");
  }
}

function expectThrifty(played: Played, report: Report): void {
  const { struck, plays, scenario } = played;
  const [stop] = writesOf(played, "stop").filter(({ data }) => Object(data).stop);
  if (stop && !struck.has("freeze")) {
    expect(
      plays.filter(({ at }) => at > stop.at + STOPPING_MS),
      "a stopped run starts no trial",
    ).toEqual([]);
  }
  if (scenario.poison || WASTEFUL.some((fault) => struck.has(fault))) return;
  const finished = plays.filter((play) => play.finished).map(({ trial }) => trial);
  expect(finished, "no trial is paid for twice").toEqual([...new Set(finished)]);
  expect(report.totals.errored, "only crashes error a trial").toBe(0);
}

function expectOneWebhook({ webhooks, run }: Played, report: Report): void {
  const accepted = webhooks.find((webhook) => webhook.accepted);
  expect(JSON.parse(accepted?.body ?? "{}").data, "the webhook arrives").toMatchObject({
    run_id: run,
    verdict: report.verdict,
    totals: report.totals,
  });
  expect(new Set(webhooks.map(({ id, body }) => `${id} ${body}`)).size, "under one id").toBe(1);
}

/** What must hold after every schedule. */
export async function expectSound(played: Played): Promise<Report> {
  expect(played.bugs).toEqual([]);
  const run = await getRun(played.backend.table, played.run);
  const report = run && (await loadReport(played.backend.blobs, run));
  if (!report) return expect.unreachable("The run has no report.");
  expect(writesOf(played, "result"), "the run completes once").toHaveLength(1);
  await expectCountedOnce(played, report);
  if (!report.stop) await expectComplete(played, run, report);
  if (report.totals.skipped > 0 || report.follow_up?.skipped) expect(report.verdict).not.toBe("passed");
  expectThrifty(played, report);
  expectOneWebhook(played, report);
  return report;
}
