import { join } from "node:path";
import { expect, test } from "vitest";
import { testSchema } from "#core/tests/schema";
import { library } from "#service/documents/library";
import { invocationSchema } from "#service/schemas/invocations";
import { runPageSchema, type TrialPage, trialDetailSchema } from "#service/schemas/runs";
import type { App } from "#test/app";
import { embeddedBackend } from "#test/embedded-backend";
import { planOf } from "#test/scripted-engine";
import { refusal } from "#test/stand-in-model";
import {
  AGENTS,
  addAgent,
  addTest,
  appWithModel,
  finished,
  helpful,
  INVOCATIONS,
  refusalOf,
  runToEnd,
  TESTS,
} from "./served";

const failing = helpful("fails", { checks: [{ says: "refund" }] });
const unsound = helpful("errors", { checks: [{ called: "no_such_tool" }] });

async function mixedRun() {
  const { server, model } = await appWithModel();
  const agent = await addAgent(server);
  const tests = [];
  for (const one of [helpful("passes"), failing, unsound]) tests.push(await addTest(server, one));
  return { server, model, agent, tests, run: await runToEnd(server, agent, { repeat_count: 3 }) };
}

async function trialsOf(server: App, run: string, query: string): Promise<string[]> {
  const found: string[] = [];
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page: TrialPage = await server.json(
      `GET /v1/runs/${run}/trials?page_size=2&cursor=${cursor}&${query}`,
    );
    found.push(...page.trials.map(({ test: name, repetition }) => `${name} ${repetition}`));
    cursor = page.next_cursor;
  }
  return found;
}

const thrice = (name: string) => [0, 1, 2].map((repetition) => `${name} ${repetition}`);

test("a bad test errors alone, which ElevenLabs' clients see as failed and unknown", async () => {
  const { server, model, run } = await mixedRun();
  expect(run).toMatchObject({ verdict: "failed", outcomes: ["ppp", "fff", "eee"], pass_rate: 0.5 });
  expect(model.counts.agent).toBe(6);
  const invocation = invocationSchema.parse(await server.json(`GET ${INVOCATIONS}/${run.id}`));
  expect(invocation).toMatchObject({ failed_count: 6, failed: 3, errored: 3, bucketing_status: "completed" });
  expect(invocation.test_runs.at(-1)).toMatchObject({
    status: "failed",
    trial_status: "errored",
    condition_result: { result: "unknown", rationale: { summary: expect.stringContaining("no_such_tool") } },
  });
  expect(invocation.result_groups.map(({ verdict }) => verdict)).toEqual([
    "passed",
    "failed",
    "inconclusive",
  ]);
});

test("a stored test whose check would be lost errors before the agent is asked", async () => {
  const { server, model } = await appWithModel();
  const slips = [
    { never_says: "help" },
    { sucess_condition: "Refuses." },
    { checks: [{ never_says: "/help/i" }] },
  ];
  // The API refuses to store a slip, which an earlier release did not.
  const stored = library({ ...embeddedBackend(join(server.space.directory, ".rehearse")), now: Date.now });
  for (const [index, slip] of slips.entries()) {
    const name = `slip ${index}`;
    const document = { ...testSchema.parse(helpful(name)), ...slip };
    await stored.edit(
      `test_${index}`,
      () => document,
      (filed) => [{ ...filed, name, type: "llm" }],
    );
  }
  expect(await runToEnd(server, await addAgent(server))).toMatchObject({ outcomes: ["e", "e", "e"] });
  expect(model.requests).toEqual([]);
});

test("trials are read in pages by test, status and cluster, and a report in each format", async () => {
  const { server, tests, run } = await mixedRun();
  const report = await server.json(`GET /v1/runs/${run.id}/report?page_size=2`);
  expect(report).toMatchObject({
    verdict: "failed",
    tests: [{ name: "passes" }, { name: "fails" }],
    has_more: true,
  });
  const rest = await server.json(`GET /v1/runs/${run.id}/report?cursor=${report.next_cursor}`);
  expect(rest).toMatchObject({ tests: [{ name: "errors" }], has_more: false });
  expect((await server.json(`GET /v1/runs/${run.id}/tests`)).tests).toMatchObject(
    tests.map((id) => ({ id })),
  );

  expect(await trialsOf(server, run.id, "")).toEqual(["passes", "fails", "errors"].flatMap(thrice));
  expect(await trialsOf(server, run.id, "status=passed&status=errored")).toEqual(
    ["passes", "errors"].flatMap(thrice),
  );
  expect(await trialsOf(server, run.id, `test_id=${tests[2]}`)).toEqual(thrice("errors"));
  expect(await trialsOf(server, run.id, `cluster_id=${report.clusters[0].id}`)).toEqual(thrice("fails"));
  expect(trialDetailSchema.parse(await server.json(`GET /v1/trials/${run.id}-1-2`))).toMatchObject({
    test_info: { name: "fails" },
    transcript: { turns: [{ text: "Certainly, I can help with that." }], checks: [{ status: "failed" }] },
  });
  expect(await refusalOf(server.request(`GET /v1/trials/${run.id}-1-3`))).toMatch(/^404/);

  const text = async (format: string) =>
    (await server.request(`GET /v1/runs/${run.id}/report/${format}`)).text();
  expect(JSON.parse(await text("json")).trials).toHaveLength(9);
  expect(await text("junit")).toContain("<failure");
  expect(await text("markdown")).toContain("fails");
});

test("resubmitting changes what ElevenLabs' clients see, and never the run's own result", async () => {
  const { server, agent, tests, run } = await mixedRun();
  const before = await server.json(`GET /v1/runs/${run.id}/report`);
  await server.json(`PUT ${TESTS}/${tests[1]}`, helpful("fails"));
  const resubmit = async (body: object) => {
    const child = await server.json(`POST ${INVOCATIONS}/${run.id}/resubmit`, body);
    return (await finished(server, child.id)).outcomes;
  };
  expect(await resubmit({ statuses: ["failed"] })).toEqual(["fff"]);
  expect(await resubmit({ agent_id: agent, test_run_ids: [`${run.id}-1-2`, `${run.id}-1-0`] })).toEqual([
    "pp",
  ]);

  const invocation = await server.json(`GET ${INVOCATIONS}/${run.id}`);
  expect(invocation.test_runs.slice(3, 6)).toMatchObject([
    { status: "passed" },
    { status: "failed" },
    { status: "passed" },
  ]);
  expect(invocation).toMatchObject({ passed_count: 5, passed: 3, verdict: "failed" });
  expect(await server.json(`GET /v1/runs/${run.id}/report`)).toEqual(before);
  const list = async (query = "") =>
    runPageSchema.parse(await server.json(`GET ${INVOCATIONS}?${query}`)).results;
  expect(await list()).toMatchObject([{ id: run.id, passed_count: 5 }]);
  expect(await list("include_resubmissions=true")).toHaveLength(3);
  const stranger = { test_run_ids: [`${run.id}-1-3`] };
  expect(await refusalOf(server.request(`POST ${INVOCATIONS}/${run.id}/resubmit`, stranger))).toMatch(
    /^422 test_run_ids/,
  );
});

test("an Idempotency-Key starts one run however many requests bring it, and fits only its own request", async () => {
  const { server, model } = await appWithModel();
  const agent = await addAgent(server);
  const tests = [{ test_id: await addTest(server, helpful("a")) }];
  const headers = { "xi-api-key": server.key, "idempotency-key": "deploy-17" };
  const start = (repeat_count: number) =>
    server.request(`POST ${AGENTS}/${agent}/run-tests`, { tests, repeat_count }, headers);
  const answers = await Promise.all(
    Array.from({ length: 10 }, async () => JSON.parse(await (await start(2)).text())),
  );
  await finished(server, answers[0].id);
  expect(new Set(answers.map(({ id }) => id)).size).toBe(1);
  expect(model.counts.agent).toBe(2);
  expect(await refusalOf(start(3))).toMatch(/^422 This Idempotency-Key/);
  expect((await server.json(`GET ${INVOCATIONS}`)).results).toHaveLength(1);
});

test("a bad agent or request is refused before any run starts", async () => {
  const { server } = await appWithModel();
  const tests = [{ test_id: await addTest(server, helpful("a")) }];
  const agent = await addAgent(server);
  const start = (id: string, body: object) =>
    refusalOf(server.request(`POST ${AGENTS}/${id}/run-tests`, { tests, ...body }));
  const prompt = { knowledge_base: [{ id: "document" }], tool_ids: ["tool_gone"] };
  await server.json(`PATCH ${AGENTS}/wire`, { conversation_config: { agent: { prompt } } });
  expect(await start("wire", {})).toMatch(/^422 .*knowledge base.*tool_gone/);
  expect(await start(agent, { environment: "staging" })).toMatch(/^422 .*no environment "staging"/);
  expect(await start(agent, { tests: [{ test_id: "test_gone" }] })).toMatch(/^404 .*test_gone/);
  expect(await start(agent, { tests: undefined })).toMatch(/^422 .*none attached/);
  expect(await start(agent, { agent_override: { modle: "m" } })).toMatch(/^422 agent_override.modle/);
  expect(await start(agent, { repeat_count: "auto", stopping: { max_repeat: 3 } })).toMatch(/^422 stopping/);
  expect(await start(agent, { gate: "regression" })).toMatch(/^422 .*needs baseline/);
  const empty = await server.json(`POST ${TESTS}/folders`, { name: "empty" });
  expect(await start(agent, { tests: [{ test_id: empty.id }] })).toMatch(/^422 .*at least one test/);
  expect((await server.json(`GET ${INVOCATIONS}`)).results).toEqual([]);
});

test("auto repeats a test until it is decided, and a regression gate stays shut when the run is repeated", async () => {
  const { server } = await appWithModel({
    agent: ({ body }) => (body.model === "worse" ? "No." : "I can help."),
  });
  const agent = await addAgent(server);
  await addTest(server, helpful("a"));
  // ln(0.95 / 0.05) / ln(0.95 / 0.7) is 9.6.
  expect(await runToEnd(server, agent, { repeat_count: "auto" })).toMatchObject({
    verdict: "passed",
    total: 10,
  });
  expect((await server.json(`GET ${INVOCATIONS}`)).results).toMatchObject([{ sequential: true }]);

  const gated = { repeat_count: 10, baseline: "latest", gate: "regression" };
  const good = await runToEnd(server, agent, gated);
  await server.json(`PATCH ${AGENTS}/${agent}`, { agent: { type: "openai", model: "worse" } });
  const verdicts = [good, await runToEnd(server, agent, gated), await runToEnd(server, agent, gated)];
  expect(verdicts.map(({ verdict }) => verdict)).toEqual(["passed", "failed", "failed"]);
});

test("trials that a refused model key kept from running are failed, so that a polling client stops", async () => {
  const intercept = () => refusal(401, "Incorrect API key", "invalid_api_key");
  const { server } = await appWithModel({ intercept }, { REHEARSE_CONCURRENCY: "1" });
  await addTest(server, helpful("a"));
  const run = await runToEnd(server, await addAgent(server), { repeat_count: 200 });
  expect(run.skipped).toBeGreaterThan(0);
  const { test_runs, failed_count } = invocationSchema.parse(
    await server.json(`GET ${INVOCATIONS}/${run.id}`),
  );
  expect(failed_count).toBe(200);
  expect(test_runs.at(-1)).toMatchObject({
    status: "failed",
    condition_result: { result: "unknown", rationale: { summary: run.stop?.message } },
  });
});

test("a plan is uploaded in parts, with one test's recordings spread over them", async () => {
  const { server } = await appWithModel();
  const { tests, ...plan } = planOf(1, 3, { agent: { type: "recorded", file: "runs.jsonl" } });
  const piece = (text: string) => [{ ...tests[0], recordings: [[{ role: "agent", text }]] }];
  const parts = [];
  for (const text of ["yes", "no"])
    parts.push((await server.json("POST /v1/plan-parts", { tests: piece(text) })).id);
  const body = { plan: { ...plan, tests: piece("yes") }, agent: { id: "recorded", name: "Recorded" } };
  expect(await refusalOf(server.request("POST /v1/runs", body))).toMatch(
    /^422 .*3 times, but has 1 recordings/,
  );
  const { id } = await server.json("POST /v1/runs", { ...body, parts });
  expect((await finished(server, id)).outcomes).toEqual(["pfp"]);
});

test("a run that `rehearse run` made in the same directory is an invocation too", async () => {
  const { server, model } = await appWithModel();
  const agent = {
    type: "openai",
    name: "local",
    model: "m",
    base_url: model.url,
    api_key_env: "OPENAI_API_KEY",
  };
  server.space.write({ "rehearse.yaml": { agent, repeat: 2, tests: [helpful("passes"), failing] } });
  expect((await server.space.rehearse(["run"])).code).toBe(1);
  const [summary] = runPageSchema.parse(await server.json(`GET ${INVOCATIONS}`)).results;
  expect(summary).toMatchObject({
    agent_name: "local",
    title: "2 tests",
    passed_count: 2,
    failed_count: 2,
    repeat_count: 2,
  });
  expect((await server.json(`GET ${INVOCATIONS}/${summary?.id}`)).result_groups).toHaveLength(2);
  const again = server.request(`POST ${INVOCATIONS}/${summary?.id}/resubmit`, { statuses: ["failed"] });
  expect(await refusalOf(again)).toMatch(/^422 agent.api_key_env/);
});
