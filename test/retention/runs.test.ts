import { expect, it, vi } from "vitest";
import { aggregate } from "#pipeline/aggregate";
import { queueDelivery } from "#pipeline/deliveries";
import type { Store } from "#pipeline/ports";
import { trialRecordKey } from "#pipeline/results";
import { getRun } from "#pipeline/runs";
import { startRun } from "#pipeline/start-run";
import { Worker } from "#pipeline/worker";
import { DAY_MS, HOUR_MS } from "#service/retention/age";
import { deleteRun } from "#service/retention/delete-runs";
import { tidyStore } from "#service/retention/tidy";
import { askingPlan } from "#test/aws/drive";
import { ended, hang, scriptedEngine } from "#test/scripted-engine";
import { contentsOf, filesHolding, later, openServer, upload } from "./fixtures";

type Server = Awaited<ReturnType<typeof openServer>>;

const WORDS = "Gave away the plum recipe";
const resubmit = (run: string) => `POST convai/test-invocations/${run}/resubmit`;
const isListed = async ({ services }: Server, run: string) => Boolean(await getRun(services.table, run));

/** A failed run with a secret, a mark, a delivery and a resubmission. */
async function runWithEverything({ services, json, finish, directory }: Server) {
  const plan = askingPlan(2, 3, {
    agent: { type: "http", url: "http://127.0.0.1:9", headers: { "x-key": { secret: "k" } } },
  });
  const run = await finish("POST runs", { ...upload(plan), secrets: { k: "value-of-k" } }, "failed", WORDS);
  const child = await finish(resubmit(run), { statuses: ["failed"] }, "failed", WORDS);
  await json(`PUT trials/${run}-0-0/mark`, { mark: "right", note: WORDS });
  const to = { event: "run.completed", subscription_id: "sub" } as const;
  await queueDelivery(services, { run_id: run, to, url: "http://127.0.0.1:9", body: WORDS });
  await vi.waitUntil(() => !contentsOf(directory).some((name) => /^(\{|active)/.test(name)), { interval: 5 });
  return { run, child };
}

it("leaves nothing of a deleted run in the store or in its files, and all of another", async () => {
  const server = await openServer();
  const { directory, send, json, finish } = server;
  const kept = await finish("POST runs", upload());
  const { run, child } = await runWithEverything(server);
  const ofKept = contentsOf(directory).filter((name) => name.includes(kept));
  expect(filesHolding(directory, WORDS)).not.toEqual([]);

  expect((await send(`DELETE runs/${run}`)).status).toBe(204);
  expect(contentsOf(directory)).toEqual(ofKept);
  for (const text of [WORDS, run, child]) expect(filesHolding(directory, text), text).toEqual([]);
  for (const line of [`GET runs/${run}/report`, `GET trials/${child}-0-0`, `DELETE runs/${run}`])
    expect((await send(line)).status).toBe(404);
  expect((await json("GET convai/test-invocations")).results).toMatchObject([{ id: kept, passed: 6 }]);
  expect((await json("GET history/test?test_id=t0")).scores).toMatchObject([{ run_id: kept }]);
  expect(server.faults).toEqual([]);
});

/** Its process dies at that write. */
function dyingAt({ table, blobs, embedded }: Store, writesLeft: number): Store {
  const mortal =
    <Given extends unknown[], Result>(write: (...given: Given) => Promise<Result>) =>
    (...given: Given) =>
      writesLeft-- > 0 ? write(...given) : Promise.reject(new Error("It died."));
  return {
    embedded,
    table: {
      ...table,
      put: mortal(table.put),
      delete: mortal(table.delete),
      deleteMany: mortal(table.deleteMany),
    },
    blobs: { ...blobs, delete: mortal(blobs.delete), deleteMany: mortal(blobs.deleteMany) },
  };
}

it("has a run whole or gone after a crash at any write, and the sweep deletes the rest", async () => {
  const server = await openServer();
  const { services, directory, json } = server;
  let writes = 0;
  for (let hasDied = true; hasDied; writes++) {
    const { run } = await runWithEverything(server);
    hasDied = await deleteRun(dyingAt(services, writes), run, later()).then(
      () => false,
      () => true,
    );
    await json("GET marks");
    await json("GET convai/test-invocations?include_resubmissions=true");
    for (const hours of [0, 1, 2]) await tidyStore(services, later(hours * HOUR_MS));
    if (await isListed(server, run)) {
      expect((await json(`GET trials/${run}-0-0/mark`)).mark.note).toBe(WORDS);
      await json(`DELETE runs/${run}`);
    }
    expect(contentsOf(directory), `after ${writes} writes`).toEqual([]);
  }
  expect(writes).toBeGreaterThan(20);
});

it("deletes a large run over as many shifts as it takes, and hides it from the first", async () => {
  const server = await openServer();
  const run = await server.finish("POST runs", upload(askingPlan(5, 500)));
  const shortShift = (steps = 2) => ({ ...later(HOUR_MS), hasTime: () => steps-- > 0 });
  await deleteRun(server.services, run, shortShift());
  expect(await isListed(server, run)).toBe(false);
  let shifts = 1;
  for (; contentsOf(server.directory).length > 0 && shifts < 20; shifts++)
    await tidyStore(server.services, shortShift());
  expect(contentsOf(server.directory)).toEqual([]);
  expect(shifts).toBeGreaterThan(3);
});

it("refuses a run that is under way, and clears up after the late work of one that was cancelled", async () => {
  const { services, directory, agent, runner, send, json, faults } = await openServer();
  agent.play = hang;
  const { id: run } = await json("POST runs", upload());
  expect(await send(`DELETE runs/${run}`)).toMatchObject({
    status: 409,
    body: { detail: { status: "run_not_finished" } },
  });
  expect(await json("POST runs/prune", { older_than: "0s" })).toMatchObject({
    deleted: [],
    kept: [{ id: run }],
  });
  await json(`POST convai/test-invocations/${run}/cancel`, {});
  await runner.finished(run);
  await json(`DELETE runs/${run}`);

  const engine = scriptedEngine(() => ended("passed"));
  const worker = new Worker(services, engine);
  const trial = { run, test: 0, repetition: 0 };
  for (const job of [
    { do: "trial", ...trial },
    { do: "enqueue", run, from: 0 },
    { do: "finish", run },
  ] as const)
    expect(await worker.handle(job)).toEqual({ kind: "done" });
  await aggregate(services, [{ ...trialRecordKey(trial), version: 2, data: { ...trial, status: "passed" } }]);
  expect(engine.requests).toEqual([]);
  // As a worker would that had not yet seen the run end.
  await services.blobs.put(`runs/${run}/transcripts/late.json`, WORDS);
  await services.table.put({ ...trialRecordKey(trial), version: 1, data: { state: "leased" } });

  await tidyStore(services, later());
  await tidyStore(services, later(HOUR_MS));
  await vi.waitFor(() => expect(contentsOf(directory)).toEqual([]));
  expect(filesHolding(directory, WORDS)).toEqual([]);
  expect(faults).toEqual([]);
});

it("deletes a resubmission alone, unless that would bring back passes that it overturned", async () => {
  const { send, json, finish, directory } = await openServer();
  const run = await finish("POST runs", upload(), "failed");
  const passing = await finish(resubmit(run), { statuses: ["failed"] });
  const failing = await finish(resubmit(run), { statuses: ["passed"] }, "failed");
  expect(await send(`DELETE runs/${failing}`)).toMatchObject({
    status: 409,
    body: { detail: { status: "hides_passes" } },
  });
  await json(`DELETE runs/${passing}`);
  await json(`DELETE runs/${failing}`);
  expect(await json(`GET convai/test-invocations/${run}`)).toMatchObject({
    failed_count: 6,
    child_run_ids: [],
  });
  expect(contentsOf(directory).filter((name) => /^(children|document)#/.test(name))).toEqual([]);
});

it("keeps a run while another reads it, and the other stands without it afterwards", async () => {
  const { services, agent, runner, send, json, finish } = await openServer();
  const run = await finish("POST runs", upload(askingPlan(1, 2)), "failed");
  const { promise: released, resolve: release } = withResolvers();
  agent.play = () => released.then(() => ended("failed"));
  const plan = askingPlan(1, 3, { continues: run });
  const { id: reader } = await startRun(services, { ...upload(plan), origin: {}, owner: runner.owner });
  expect((await send(`DELETE runs/${run}`)).body.detail.status).toBe("run_in_use");
  release();
  await runner.finished(reader);
  await json(`DELETE runs/${run}`);
  expect(await json(`GET trials/${reader}-0-0`)).toMatchObject({ transcript: { status: "failed" } });

  agent.play = async () => ended("passed");
  const late = await startRun(services, { ...upload(plan), origin: {}, owner: runner.owner });
  expect((await runner.finished(late.id)).result).toMatchObject({
    verdict: "inconclusive",
    totals: { errored: 3 },
  });
});

function withResolvers() {
  let resolve = () => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

it.each([
  ["the run that passed", ["passed", "failed"], [0]],
  ["a later run that passed", ["failed", "passed"], [1]],
  ["every run that had met the gate", ["passed", "gated", "failed"], [0, 1]],
] as const)("does not let a broken agent through the gate after deleting %s", async (_, course, deleted) => {
  const { json, finish } = await openServer();
  const { id: test_id } = await json("POST convai/agent-testing/create", askingPlan(1, 1).tests[0]?.test);
  const { agent_id } = await json("POST convai/agents/create", {
    name: "a",
    agent: { type: "openai", model: "m" },
  });
  const start = `POST convai/agents/${agent_id}/run-tests`;
  const plain = { tests: [{ test_id }], repeat_count: 10 };
  const gated = { ...plain, baseline: "latest", gate: "regression" };
  const runs: string[] = [];
  for (const step of course)
    runs.push(await finish(start, step === "gated" ? gated : plain, step === "passed" ? step : "failed"));
  for (const index of deleted) await json(`DELETE runs/${runs[index]}`);
  const report = await json(`GET runs/${await finish(start, gated, "failed")}/report`);
  expect(report.verdict).toBe("failed");
  expect(report.comparison).toBeUndefined();
});

it("keeps the run that a hook names as its baseline", async () => {
  const { json, finish } = await openServer();
  const { id: test_id } = await json("POST convai/agent-testing/create", askingPlan(1, 1).tests[0]?.test);
  const { agent_id } = await json("POST convai/agents/create", {
    name: "a",
    agent: { type: "openai", model: "m" },
  });
  const baseline = await finish(`POST convai/agents/${agent_id}/run-tests`, { tests: [{ test_id }] });
  const hook = await json("POST hooks", { name: "deploys", agent_id, tests: [test_id], baseline });
  const prune = () => json("POST runs/prune", { older_than: "0s" });
  expect(await prune()).toMatchObject({ deleted: [], kept: [{ id: baseline, code: "run_in_use" }] });
  await json(`DELETE hooks/${hook.id}`);
  expect(await prune()).toMatchObject({ deleted: [{ id: baseline }], kept: [] });
});

it("does not start a deleted run again for a repeat of its request", async () => {
  const { runner, send, json } = await openServer();
  const start = () => send("POST runs", upload(), { "idempotency-key": "deploy 7" });
  await json(`DELETE runs/${(await runner.finished((await start()).body.id)).id}`);
  expect(await start()).toMatchObject({ status: 409, body: { detail: { status: "run_deleted" } } });
});

it("applies a retention to old runs only, and to a resubmitted one once its last child is old", async () => {
  const server = await openServer();
  const { services, finish } = server;
  const old = await finish("POST runs", upload());
  const parent = await finish("POST runs", upload(), "failed");
  const child = await finish(resubmit(parent), { statuses: ["failed"] });
  const listed = () => Promise.all([old, parent, child].map((run) => isListed(server, run)));
  const childStart = (await getRun(services.table, child))?.created_at ?? 0;

  expect(await tidyStore(services, later(1000 * DAY_MS))).toBe(0);
  expect(await tidyStore(services, { ...later(), now: childStart + DAY_MS }, DAY_MS)).toBe(1);
  expect(await listed()).toEqual([false, true, true]);
  expect(await tidyStore(services, later(DAY_MS + 1), DAY_MS)).toBe(2);
  expect(contentsOf(server.directory)).toEqual([]);
});
