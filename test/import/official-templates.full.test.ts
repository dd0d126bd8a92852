import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { openWorkspace, repository, startNode, type Workspace } from "#test/rehearse";
import { startStandInServer } from "#test/stand-in-server";
import { standIn, statusesIn } from "./fixtures";

const agentTemplates = ["default", "minimal", "voice-only", "text-only", "customer-service", "assistant"];
const replyTemplates = ["basic-llm", "conversation-flow", "customer-service"];

let space: Workspace;

beforeAll(async () => {
  space = openWorkspace();
  let made = 0;
  const server = await startStandInServer(() => ({
    body: { id: `id_${++made}`, agent_id: `agent_${made}` },
  }));
  // The CLI reports nothing unless asked to. Should that change, the proxy keeps it on this machine.
  const environment = {
    HOME: space.directory,
    ELEVENLABS_BASE_URL: server.url,
    ELEVENLABS_API_KEY: "dummy-key",
    HTTPS_PROXY: server.url,
    DO_NOT_TRACK: "1",
  };
  const commands = [
    ["agents", "init"],
    ...agentTemplates.map((template) => ["agents", "add", `My ${template}`, "--template", template]),
    ...["webhook", "client"].map((type) => ["tools", "add", `${type}_tool`, "--type", type]),
    ...[...replyTemplates, "tool"].map((template) => ["tests", "add", template, "--template", template]),
  ];
  const launcher = join(repository, "node_modules/@elevenlabs/cli/bin/cli.js");
  try {
    for (const command of commands) {
      expect(await startNode([launcher, ...command], space.directory, environment).exit).toMatchObject({
        code: 0,
      });
    }
  } finally {
    await server.close();
  }
});
afterAll(() => space.remove());

it.each(agentTemplates)(
  "runs the official CLI's %s agent on its next-reply templates, unedited",
  async (template) => {
    const { model, environment } = await standIn();
    const only = replyTemplates.flatMap((name) => ["--filter", name]);
    const args = [
      "run",
      ".",
      "--agent",
      `My ${template}`,
      "--model",
      "mine",
      "--json",
      "report.json",
      ...only,
    ];
    expect(await space.rehearse(args, environment)).toMatchObject({ code: 0 });
    expect(statusesIn(space.read("report.json"))).toEqual({ passed: 3 });
    const asked = model.requests.filter(({ role }) => role === "agent");
    expect(asked.map(({ body }) => body.model)).toEqual(["mine", "mine", "mine"]);
    expect(asked[0]?.body.messages[0]?.content).toContain(`My ${template}`);
  },
);

it("names the tool template's placeholder, and runs the test once it refers to one of the agent's tools", async () => {
  const { model, environment } = await standIn({ agent: () => ({ calls: [{ name: "webhook_tool" }] }) });
  const run = ["run", ".", "--agent", "agent_1", "--model", "mine", "--filter", "tool"];
  const refused = await space.rehearse(run, environment);
  expect(refused.stderr).toMatch(/^test_configs\/tool\.json:\d+: The agent has no tool "tool_123"/);

  const file = JSON.parse(space.read("agents.json")).agents[0].config;
  const [agent, test, { tools }] = [file, "test_configs/tool.json", "tools.json"].map((one) =>
    JSON.parse(space.read(one)),
  );
  agent.conversation_config.agent.prompt.tool_ids = tools.map(({ id }: { id: string }) => id);
  test.tool_call_parameters = { referenced_tool: { id: tools[0].id, type: "webhook" }, parameters: [] };
  space.write({ [file]: agent, "test_configs/tool.json": test });
  expect(await space.rehearse(run, environment)).toMatchObject({ code: 0 });
  expect(model.requests[0]?.body.tools).toMatchObject([
    { function: { name: "webhook_tool" } },
    { function: { name: "client_tool" } },
  ]);
});
