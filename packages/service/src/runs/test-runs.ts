import { pMapIterable } from "p-map";
import { PRODUCTION } from "#core/agents/resolve-agent";
import { toWireTurns } from "#core/conversations/wire-turns";
import { groupBy } from "#core/data/group-by";
import { isObject } from "#core/data/json";
import type { CheckResult } from "#core/results/trial";
import type { Plan, PlannedTest } from "#core/runs/plan";
import { trialId } from "#core/runs/trial-id";
import type { Test } from "#core/tests/schema";
import { loadPlan } from "#pipeline/plans-and-reports";
import { FAN_OUT, type Store } from "#pipeline/ports";
import { readTestTrials, readTranscript } from "#pipeline/read-trials";
import type { Run } from "#pipeline/runs";
import { typed } from "../documents/library";
import { payloadBytes } from "../limits";
import type { TestRun } from "../schemas/invocations";
import { unixSeconds, WORKSPACE_ID } from "../schemas/shared";
import { settingsIn } from "../secrets/settings-in";
import { withoutCredentials } from "../secrets/wire-endpoint";
import { detailsOf } from "./details";
import { type Shown, wireStatus } from "./overlay";

/** Each is a request to the store, and clients poll. */
const MAX_TRANSCRIPTS = 2000;

const results = { passed: "success", failed: "failure", errored: "unknown", skipped: "unknown" } as const;

export interface Slot {
  shown: Shown;
  entry: TestRun;
}

const keyOf = ({ run, test, repetition }: Shown) => ({ run: run.id, test, repetition });

/** What is never left out of a test run. */
export function slotsOf(run: Run, plan: Plan, overlay: Shown[][]): Slot[] {
  return plan.tests.flatMap((planned, test) =>
    (overlay[test] ?? []).map((shown, repetition) => ({
      shown,
      entry: {
        test_run_id: trialId({ run: run.id, test, repetition }),
        test_invocation_id: run.id,
        agent_id: shown.run.agent.id,
        test_id: planned.id,
        test_name: planned.test.name,
        status: wireStatus(shown),
        trial_status: shown.status,
        trial_id: shown.run === run ? undefined : trialId(keyOf(shown)),
        condition_result: shown.status && { result: results[shown.status] },
      },
    })),
  );
}

/** A suite file's test may lack what the official SDK insists on, or hold references where it wants text. */
function testInfo(test: Test): TestRun["test_info"] {
  const { id: _id, name: _name, ...info } = structuredClone(typed(test));
  for (const [call] of settingsIn(info.chat_history)) {
    if (isObject(call.tool_details)) call.tool_details = withoutCredentials(call.tool_details);
  }
  return info;
}

function aboutTest(run: Run, plan: Plan, { test }: PlannedTest): Partial<TestRun> {
  const { branch_id, version_id, is_draft, folder } = detailsOf(run);
  const { type, name, environment, simulation_environment } = typed(test);
  return {
    test_info: testInfo(test),
    metadata: {
      workspace_id: WORKSPACE_ID,
      test_name: name,
      ran_by_user_email: "",
      test_type: type === "tool" ? "tool_call" : type,
    },
    environment:
      plan.environment || (type === "simulation" && simulation_environment) || environment || PRODUCTION,
    branch_id,
    version_id,
    ran_against_draft: is_draft ?? false,
    root_folder_id: folder?.id,
    root_folder_name: folder?.name,
    last_updated_at_unix: unixSeconds(run.result?.finished_at ?? run.created_at),
  };
}

function checkLine({ status, expected, got, reason }: CheckResult, index: number): string {
  return `Criterion ${index + 1} ${status}: ${[expected, got, reason].filter(Boolean).join(" — ")}`;
}

type Addition = [Slot, Partial<TestRun>];

const withRationale = ({ entry }: Slot, summary: string, messages: string[]) => ({
  condition_result: { result: entry.condition_result?.result ?? "unknown", rationale: { summary, messages } },
});

const byTest = (slots: Slot[]) => groupBy(slots, ({ shown }) => `${shown.run.id} ${shown.test}`).values();

/** Adds to an invocation's test runs for as long as the response has room. */
export class Filler {
  readonly #store: Store;
  #room: number;
  transcripts = 0;

  constructor(store: Store, room: number) {
    this.#store = store;
    this.#room = room;
  }

  async addReasons(slots: Slot[]): Promise<void> {
    await this.#add(byTest(slots), async (group) => {
      const [{ shown, entry }] = group as [Slot];
      const { run, test, outcomes } = shown;
      const trials = await readTestTrials(this.#store, run.id, test, {
        id: entry.test_id,
        name: "",
        outcomes,
      });
      const reasons = new Map(trials.map(({ repetition, reason }) => [repetition, reason]));
      return group.map((slot) => {
        const stop = slot.shown.status === "skipped" ? run.stop?.message : undefined;
        return [slot, withRationale(slot, stop ?? reasons.get(slot.shown.repetition) ?? "", [])];
      });
    });
  }

  /** `planOf` spares a run that has just started from reading anything. */
  async addTests(slots: Slot[], planOf = (run: Run) => loadPlan(this.#store.blobs, run.id)): Promise<void> {
    await this.#add(byTest(slots), async (group) => {
      const [{ shown }] = group as [Slot];
      const plan = await planOf(shown.run);
      const planned = plan.tests[shown.test];
      const about = planned ? aboutTest(shown.run, plan, planned) : {};
      return group.map((slot) => [slot, about]);
    });
  }

  async addTranscripts(slots: Slot[]): Promise<void> {
    const wanted = slots
      .filter(({ shown }) => shown.status !== "skipped")
      .slice(0, MAX_TRANSCRIPTS - this.transcripts);
    await this.#add(wanted, async (slot) => {
      const transcript = await readTranscript(this.#store, keyOf(slot.shown));
      if (!transcript) return [];
      const rationale = withRationale(slot, transcript.reason, transcript.checks.map(checkLine));
      return [[slot, { agent_responses: toWireTurns(transcript.turns), ...rationale }]];
    });
    this.transcripts += wanted.filter(({ entry }) => entry.agent_responses).length;
  }

  async #add<Source>(
    sources: Iterable<Source>,
    read: (source: Source) => Promise<Addition[]>,
  ): Promise<void> {
    if (this.#room < 0) return;
    for await (const additions of pMapIterable(sources, read, { concurrency: FAN_OUT })) {
      for (const [{ entry }, fields] of additions) {
        this.#room -= payloadBytes(JSON.stringify(fields));
        if (this.#room < 0) return;
        Object.assign(entry, fields);
      }
    }
  }
}
