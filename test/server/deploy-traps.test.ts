import { expect, it, onTestFinished, vi } from "vitest";
import { startApp } from "#test/app";
import { startStandInModel } from "#test/stand-in-model";
import { agent, helpTest, server as listen, patiently, project } from "../cli/fixtures";

async function stocked() {
  const state = { reply: "I can help." };
  const model = await startStandInModel({
    agent: ({ body }) => (body.model === "broken" ? "No." : state.reply),
  });
  onTestFinished(model.close);
  const server = await startApp({ OPENAI_BASE_URL: model.url });
  const { agent_id } = await server.json("POST /v1/convai/agents/create", { name: "support", agent });
  const test = {
    name: "t",
    chat_history: [{ role: "user", message: "Hi" }],
    checks: [{ says: "help" }],
    tags: ["a"],
  };
  const { id: test_id } = await server.json("POST /v1/convai/agent-testing/create", test);
  const finished = ({ id }: { id: string }) =>
    vi.waitUntil(async () => {
      const { verdict } = await server.json(`GET /v1/runs/${id}/progress`);
      return verdict && { id, verdict };
    }, patiently);
  const run = async (more: object = {}) =>
    finished(
      await server.json(`POST /v1/convai/agents/${agent_id}/run-tests`, {
        tests: [{ test_id }],
        repeat_count: 10,
        ...more,
      }),
    );
  return { ...server, state, model, agent_id, test_id, run, finished };
}

it("does not open the regression gate for a broken agent, however often it is run", async () => {
  const { state, run } = await stocked();
  const gate = { baseline: "latest", gate: "regression" };
  state.reply = "No.";
  expect([(await run(gate)).verdict, (await run(gate)).verdict]).toEqual(["failed", "failed"]);
  await run();
  expect((await run(gate)).verdict).toBe("failed");
});

it("resubmits against the override that failed, though the client names the stored agent", async () => {
  const { json, run, finished, agent_id } = await stocked();
  const { id } = await run({ agent_override: { model: "broken" } });
  const child = await json(`POST /v1/convai/test-invocations/${id}/resubmit`, {
    agent_id,
    test_run_ids: [`${id}-0-0`],
  });
  expect((await finished(child)).verdict).toBe("failed");
});

it("keeps the fields that the official SDK cannot send, until they are sent as null", async () => {
  const { json, test_id } = await stocked();
  const line = `PUT /v1/convai/agent-testing/${test_id}`;
  expect(await json(line, { name: "half \ud83d" })).toMatchObject({
    name: "half \ufffd",
    checks: [{ says: "help" }],
    tags: ["a"],
  });
  expect(await json(line, { name: "t", checks: null })).not.toHaveProperty("checks");
});

it("sends a subscription's query, and shows it to nobody", async () => {
  const { json, run } = await stocked();
  const paths: string[] = [];
  const subscriber = await listen(({ path }) => ({ body: paths.push(path) }));
  await json("POST /v1/subscriptions", { url: `${subscriber.url}/hear?code=hush-hush` });
  await run();
  await vi.waitUntil(() => paths.length > 0, patiently);
  expect(paths).toEqual(["/hear?code=hush-hush"]);
  expect(
    JSON.stringify([await json("GET /v1/subscriptions"), await json("GET /v1/deliveries")]),
  ).not.toContain("hush");
});

it("sends a suite's own model key to the suite's endpoint, and not to the server's", async () => {
  const server = await stocked();
  const space = await project({
    "rehearse.yaml": { agent: { ...agent, api_key_env: "OWN" }, tests: [helpTest("t")] },
  });
  const { code } = await space.rehearse(["run", "--server", server.url], {
    OWN: "own-key-123",
    REHEARSE_API_KEY: server.key,
  });
  expect([code, server.model.counts.agent, space.model.requests[0]?.headers.authorization]).toEqual([
    0,
    0,
    "Bearer own-key-123",
  ]);
});
