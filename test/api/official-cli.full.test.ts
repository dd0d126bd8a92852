import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { type Files, repository, startNode, workspace } from "#test/rehearse";
import type { Server } from "#test/server";
import { type Received, startStandInServer } from "#test/stand-in-server";
import { AGENTS, serveWithModel, TESTS } from "./served";

const launcher = join(repository, "node_modules/@elevenlabs/cli/bin/cli.js");

/**
 * A project directory for ElevenLabs' own CLI. Its only reports to its maker are `--intent` and `feedback`, which are
 * opt-in. It inherits no variable or home that could opt in, and what it sent elsewhere would stop at a closed proxy.
 */
function project(server: Server, files: Files = {}) {
  const space = workspace(files);
  const elevenlabs = async (...args: string[]) => {
    const running = startNode([launcher, ...args], space.directory, {
      HOME: space.directory,
      ELEVENLABS_BASE_URL: server.url,
      ELEVENLABS_API_KEY: server.key,
      HTTPS_PROXY: "http://127.0.0.1:9",
    });
    // It asks before it pulls.
    running.process.stdin?.on("error", () => {}).end("y\n");
    const { code } = await running.exit;
    return { code, output: running.output() };
  };
  const sync = async (...args: string[]) => {
    const { code, output } = await elevenlabs(...args);
    // A push exits 0 even when the server refuses it.
    expect(output).not.toMatch(/error|fail|warning|✗/i);
    expect(code).toBe(0);
  };
  const json = (path: string) => JSON.parse(space.read(path));
  const configs = (folder: string) =>
    readdirSync(join(space.directory, folder)).map((name) => json(`${folder}/${name}`));
  return { ...space, elevenlabs, sync, json, configs };
}

const chat = (message: string) => [{ role: "user", message, time_in_call_secs: 0 }];

/** With the ids that another server gave it. */
const existingProject = (shop: string): Files => ({
  "agents.json": {
    agents: [
      {
        config: "agent_configs/support.json",
        id: "agent_01",
        branch_id: "agtbrch_01",
        version_id: "agtvrsn_01",
      },
    ],
  },
  "tools.json": { tools: [{ config: "tool_configs/lookup.json", type: "webhook", id: "tool_01" }] },
  "tests.json": {
    tests: [
      { config: "test_configs/apology.json", type: "llm", id: "test_01" },
      { config: "test_configs/tracking.json", type: "simulation", id: "test_02" },
    ],
  },
  "agent_configs/support.json": {
    name: "Support",
    conversation_config: {
      tts: { voice_id: "a-voice" },
      agent: { prompt: { prompt: "Help with orders.", llm: "gemini-2.5-flash", tool_ids: ["tool_01"] } },
    },
    platform_settings: { testing: { attached_tests: [{ test_id: "test_01" }, { test_id: "test_02" }] } },
  },
  "tool_configs/lookup.json": {
    type: "webhook",
    name: "lookup_order",
    description: "Finds an order",
    api_schema: {
      url: `${shop}/orders?code=query-credential`,
      request_headers: { Authorization: "Bearer header-credential", "X-Session": "{{secret__session}}" },
    },
  },
  "test_configs/apology.json": {
    name: "apology",
    chat_history: chat("I was charged twice."),
    success_condition: "Apologises.",
  },
  "test_configs/tracking.json": {
    name: "tracking",
    type: "simulation",
    simulation_scenario: "You ask where your order is.",
    success_conditions: ["Gives the status."],
    dynamic_variables: { secret__session: "variable-credential" },
    tool_mock_config: { mocking_strategy: "none" },
  },
});

test("an existing project is adopted by its URL, and a pull and push lose neither folders nor credentials", async () => {
  const calls: Received[] = [];
  const shop = await startStandInServer((request) => ({ body: { calls: calls.push(request) } }));
  onTestFinished(shop.close);
  const { server, model } = await serveWithModel(
    {
      agent: ({ last }) =>
        last.includes("I need some help") ? { calls: [{ name: "lookup_order" }] } : "Sorry.",
    },
    { REHEARSE_ALLOW_REAL_TOOLS: "true", REHEARSE_MODEL_MAP: "gemini-2.5-flash=house-model" },
  );
  const original = project(server, existingProject(shop.url));
  for (const kind of ["tools", "tests", "agents"]) await original.sync(kind, "push");
  const folder = await server.json(`POST ${TESTS}/folders`, { name: "Billing" });
  await server.json(`POST ${TESTS}/bulk-move`, { entity_ids: ["test_01"], move_to: folder.id });

  const copy = project(server);
  await copy.sync("agents", "init");
  for (const kind of ["tools", "tests", "agents"]) await copy.sync(kind, "pull", "--all");
  const pulled = ["tool_configs", "test_configs", "agent_configs"].map(copy.configs);
  expect(pulled.map((configs) => configs.length)).toEqual([1, 2, 1]);
  expect(pulled[2]?.[0]).toMatchObject(original.json("agent_configs/support.json"));
  expect(JSON.stringify(pulled)).not.toContain("-credential");
  for (const kind of ["tools", "tests", "agents"]) await copy.sync(kind, "push");
  expect((await server.json(`GET ${TESTS}/folders/${folder.id}`)).children_count).toBe(1);

  const { code, output } = await copy.elevenlabs("agents", "test", "agent_01");
  expect({ code, output }).toEqual({ code: 0, output: expect.stringMatching(/apology[\s\S]*tracking/) });
  expect(calls).toMatchObject([
    {
      path: "/orders?code=query-credential",
      headers: { authorization: "Bearer header-credential", "x-session": "variable-credential" },
    },
  ]);
  expect(new Set(model.requests.map(({ body }) => body.model))).toEqual(new Set(["house-model"]));
});

test("the CLI's own templates are accepted, a branch is pushed by name, and a failed test exits 1", async () => {
  const { server } = await serveWithModel({ judge: ({ criteria }) => criteria.map(() => "fail") });
  const { sync, elevenlabs, json, write } = project(server);
  await sync("agents", "init");
  await sync("agents", "add", "Support");
  for (const type of ["webhook", "client"]) await sync("tools", "add", `${type}_tool`, "--type", type);
  for (const template of ["basic-llm", "tool", "conversation-flow", "customer-service"]) {
    await sync("tests", "add", template, "--template", template);
  }
  const [{ id, config }] = json("agents.json").agents;
  const [basic, spare] = json("tests.json").tests;
  await sync("tests", "delete", spare.id);
  expect((await server.json(`GET ${TESTS}`)).total).toBe(3);

  const { version_id } = await server.json(`GET ${AGENTS}/${id}`);
  const branch = await server.json(`POST ${AGENTS}/${id}/branches`, {
    parent_version_id: version_id,
    name: "next",
  });
  const agent = json(config);
  const testing = { attached_tests: [{ test_id: basic.id }] };
  write({ [config]: { ...agent, platform_settings: { ...agent.platform_settings, testing } } });
  await sync("agents", "push", "--agent", id, "--branch", "next");
  const onBranch = await server.json(`GET ${AGENTS}/${id}?branch_id=${branch.created_branch_id}`);
  expect(onBranch.platform_settings.testing).toEqual(testing);
  expect((await server.json(`GET ${AGENTS}/${id}`)).version_id).toBe(version_id);

  expect(await elevenlabs("agents", "test", id)).toEqual({
    code: 1,
    output: expect.stringContaining("basic-llm"),
  });
  const { results } = await server.json("GET /v1/convai/test-invocations");
  expect(results).toMatchObject([{ failed: 1, errored: 0 }]);
});
