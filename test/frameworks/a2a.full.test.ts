import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { modulesWith } from "#test/programs";
import { openWorkspace, type Running, repository, startNode } from "#test/rehearse";
import { refusal, type StandInModel, startStandInModel } from "#test/stand-in-model";
import { closedPort, spoken, startEngine, startService } from "#test/stand-in-trial";

const recipe = openWorkspace();
let model: StandInModel;
let server: Running;
let url: string;

beforeAll(async () => {
  cpSync(join(repository, "examples/a2a"), recipe.directory, { recursive: true });
  const modules = await modulesWith("a2a", ["@a2a-js/sdk@1.3.0", "express@5.2.1"]);
  symlinkSync(modules, join(recipe.directory, "node_modules"));
  model = await startStandInModel({
    agent({ last, body }) {
      if (last === "Crash") return { raw: refusal(500, "Down") };
      if (last === "Refund") return "Which order?";
      const order = /ORD-\d+/.exec(JSON.stringify(body.messages))?.[0];
      return last.startsWith("Which") ? `You named ${order}.` : `Noted ${order}.`;
    },
  });
  const port = await closedPort();
  url = `http://127.0.0.1:${port}`;
  server = startNode(["server.mjs"], recipe.directory, { PORT: String(port), OPENAI_BASE_URL: model.url });
  await vi.waitFor(() => expect(server.output()).toContain("Listening"), 60_000);
});

afterAll(async () => {
  server.process.kill();
  await Promise.all([server.exit, model.close(), recipe.remove()]);
});

/** Passes requests on to the SDK's server, and has it answer at once, as one does that must be polled. */
function relay(card?: object) {
  return startService(async ({ method, path, headers, text }) => {
    if (method === "GET" && card) return { body: card };
    const body = text.replace('"returnImmediately":false', '"returnImmediately":true') || undefined;
    const own = { "content-type": "application/json", "a2a-version": String(headers["a2a-version"]) };
    return { body: await (await fetch(url + path, { method, body, headers: own })).text() };
  });
}

const engineAt = (address: string) =>
  startEngine({}, { agent: { type: "http", protocol: "a2a", url: address } });

it("passes the recipe's test, which needs memory", async () => {
  const { code, stdout } = await recipe.rehearse(["run", "--agent-url", url, "--repeat", "3"]);
  expect(code, stdout).toBe(0);
});

it("refuses a check on calls, which A2A does not show", async () => {
  const tests = [{ name: "t", user_script: ["Hi"], checks: [{ not_called: "refund" }] }];
  recipe.write({ "calls.yaml": { agent: { type: "http", protocol: "a2a", url }, tests } });
  const { code, stderr } = await recipe.rehearse(["run", "calls.yaml"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/A2A\s+does\s+not\s+show/)]);
});

it.each([
  ["1.0", undefined, "SendMessage", "CancelTask"],
  ["0.3", { url: "/a2a" }, "message/send", "tasks/cancel"],
])("continues a task that needs input, and cancels one left open, in %s", async (_v, card, send, cancel) => {
  const between = await relay(card);
  const { play } = await engineAt(between.url);
  const user_script = ["Refund", "ORD-8", "Which was it?", "Refund"];
  const { status, turns } = await play({ user_script, checks: [{ never_says: "ORD-8" }] });
  expect(spoken(turns).filter((line) => line.startsWith("agent"))).toEqual([
    "agent: Which order?",
    "agent: Noted ORD-8.",
    "agent: You named ORD-8.",
    "agent: Which order?",
  ]);
  expect(status).toBe("failed");

  const calls = between.requests.slice(1).map(({ text }) => JSON.parse(text));
  const sent = calls.filter(({ method }) => method === send).map(({ params }) => params.message);
  expect(sent.map(({ taskId }) => typeof taskId)).toEqual(["undefined", "string", "undefined", "undefined"]);
  expect(new Set(sent.map(({ messageId }) => messageId)).size).toBe(4);
  expect(calls.at(-1).method).toBe(cancel);
  const asked = await fetch(`${url}/a2a`, {
    method: "POST",
    headers: { "content-type": "application/json", "a2a-version": "1.0" },
    body: JSON.stringify({ ...calls.at(-1), method: "GetTask" }),
  });
  expect(await asked.json()).toMatchObject({ result: { status: { state: "TASK_STATE_CANCELED" } } });
});

it("errors when the agent crashes in the middle of a task", async () => {
  const { play } = await engineAt(url);
  const trial = await play({ user_script: ["Crash"], checks: [{ never_says: "sorry" }] });
  expect(trial).toMatchObject({ status: "errored", blame: "agent" });
  expect(trial.reason).toMatch(/ended as failed.*The model answered 500/);
});
