import { describe, expect, it } from "vitest";
import { startApp } from "#test/app";
import { agentSaying, countRuns, helpTest, reportOf, startRun, storeAgent } from "./fixtures";

const AGENTS = "/v1/convai/agents";
const TESTS = "/v1/convai/agent-testing";

/** The stored agent works. The one at `broken`, which is also its staging, does not. */
async function withAgent() {
  const [app, production, broken] = [
    await startApp(),
    await agentSaying("I can help."),
    await agentSaying("No."),
  ];
  const agent = { type: "http", url: production.url, environments: { staging: { url: broken.url } } };
  const id = await storeAgent(app, agent);
  const finish = async (line: string, body?: object) => reportOf(app, (await app.json(line, body)).id);
  return { app, id, production, broken, finish };
}

describe("a variant", () => {
  it("keeps the shared override, apart from what it sets itself", async () => {
    const { app, id, production, broken } = await withAgent();
    const { runs } = await app.json(`POST /v1/agents/${id}/side-by-side`, {
      agent_override: { url: broken.url, headers: { "accept-language": "de" } },
      variants: [{ name: "a" }, { name: "b", agent_override: { headers: { "user-agent": "b" } } }],
    });
    for (const run of runs) await reportOf(app, run.id);
    expect(production.received).toEqual([]);
    expect(broken.received.map(({ headers }) => headers["accept-language"])).toEqual(["de", "de"]);
    expect(broken.received.filter(({ headers }) => headers["user-agent"] === "b")).toHaveLength(1);
  });

  it("keeps the shared environment when its own is null", async () => {
    const { app, id, production, broken } = await withAgent();
    const { runs } = await app.json(`POST /v1/agents/${id}/side-by-side`, {
      environment: "staging",
      variants: [{ name: "a" }, { name: "b", environment: null }],
    });
    for (const run of runs) await reportOf(app, run.id);
    expect([production.received.length, broken.received.length]).toEqual([0, 2]);
  });
});

describe("a resubmission", () => {
  it("stays on its branch when it names an override", async () => {
    const { app, id, production, broken, finish } = await withAgent();
    const { created_branch_id: branch_id } = await app.json(`POST ${AGENTS}/${id}/branches`, {
      parent_version_id: (await app.json(`GET ${AGENTS}/${id}`)).version_id,
      name: "broken",
      description: "",
      agent: { type: "http", url: broken.url },
    });
    const { run_id } = await finish(`POST ${AGENTS}/${id}/run-tests`, { branch_id });
    const body = { statuses: ["failed"], agent_id: id, agent_override: { timeout_secs: 90 } };
    const { verdict } = await finish(`POST /v1/convai/test-invocations/${run_id}/resubmit`, body);
    expect([verdict, production.received]).toEqual(["failed", []]);
  });

  it("keeps its override when it names the branch that it was on", async () => {
    const { app, id, production, broken, finish } = await withAgent();
    const { run_id } = await finish(`POST ${AGENTS}/${id}/run-tests`, {
      agent_override: { url: broken.url },
    });
    const { branch_id } = await app.json(`GET /v1/runs/${run_id}`);
    const body = { statuses: ["failed"], agent_id: id, branch_id };
    const { verdict } = await finish(`POST /v1/convai/test-invocations/${run_id}/resubmit`, body);
    expect([verdict, production.received]).toEqual(["failed", []]);
  });
});

it("running again says which tests have gone since, and does not pass for one that was missing already", async () => {
  const { app, id, finish } = await withAgent();
  const { id: other } = await app.json(`POST ${TESTS}/create`, helpTest);
  await app.json(`POST /v1/agents/${id}/attached-tests`, { add: [other] });
  const whole = await finish(`POST ${AGENTS}/${id}/run-tests`, {});
  await app.json(`DELETE ${TESTS}/${other}`);
  expect((await finish(`POST /v1/runs/${whole.run_id}/again`)).notes).toEqual([
    `Left out, as deleted since ${whole.run_id}: 1 test.`,
  ]);

  const lacking = await finish(`POST ${AGENTS}/${id}/run-tests`, {});
  const again = await finish(`POST /v1/runs/${lacking.run_id}/again`);
  expect([lacking.verdict, again.verdict]).toEqual(["inconclusive", "inconclusive"]);
});

it("does not grade production's conversations again as those of staging", async () => {
  const { app, production, broken } = await withAgent();
  const agent = { type: "http", url: production.url, environments: { staging: { url: broken.url } } };
  app.space.write({ "rehearse.yaml": { agent, tests: [helpTest] } });
  expect((await app.space.rehearse(["run"])).code).toBe(0);
  const { code, stderr } = await app.space.rehearse(["run", "--rejudge", "latest", "--env", "staging"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/"production".*"staging"/)]);
});

it("refuses a key that would be ignored, and starts nothing", async () => {
  const { app, id } = await withAgent();
  const run = await startRun(app, id);
  await reportOf(app, run);
  const runTests = `POST ${AGENTS}/${id}/run-tests`;
  const requests: [key: string, line: string, body: object][] = [
    ["environment", runTests, { tests: [{ test_id: "root", environment: "staging" }] }],
    ["environment", `${runTests}?environment=staging`, {}],
    ["conversation_confg", runTests, { agent_config_override: { conversation_confg: {} } }],
    ["agent", runTests, { agent_config_override: { agent: { prompt: { prompt: "New." } } } }],
    ["tag", runTests, { tag: ["none"] }],
    ["environment", `POST /v1/runs/${run}/again`, { environment: "staging" }],
    ["judge", `POST /v1/runs/${run}/rejudge`, { judge: "other" }],
    ["env", `POST /v1/agents/${id}/check`, { env: "staging" }],
    ["agnet", `PATCH ${AGENTS}/${id}`, { agnet: {} }],
    ["branch", `PATCH ${AGENTS}/${id}?branch=other`, { name: "Meant for a branch" }],
    ["moveTo", `POST ${TESTS}/bulk-move`, { entity_ids: ["any"], moveTo: "folder" }],
    ["etag", `POST ${TESTS}/bulk-move`, { entity_ids: ["any"], etag: {} }],
    ["nmae", `PATCH /v1/convai/test-invocations/${run}`, { nmae: "Nightly" }],
  ];
  for (const [key, line, body] of requests) {
    const response = await app.request(line, body);
    const { detail } = JSON.parse(await response.text());
    expect([response.status, detail?.[0]?.loc.at(-1)], line).toEqual([422, key]);
  }
  expect(await countRuns(app)).toBe(1);
});
