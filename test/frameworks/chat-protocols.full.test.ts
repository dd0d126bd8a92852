import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import type { Report } from "#core/results/report";
import { modulesWith, pythonWith } from "#test/programs";
import { cleanEnvironment, openWorkspace, repository, type Workspace } from "#test/rehearse";
import { type ModelRequest, type StandInModel, startStandInModel } from "#test/stand-in-model";
import { closedPort } from "#test/stand-in-trial";

const example = (path: string) => readFileSync(join(repository, "examples", path), "utf8");

/** Streams as OpenAI does. It knows the order only if the history reaches it. */
function answer({ body: { messages }, last, index }: ModelRequest) {
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    id: `chat${index}`,
    object: "chat.completion.chunk",
    created: 1,
    model: "stand-in",
    choices: [{ index: 0, delta, finish_reason }],
    usage: finish_reason && { prompt_tokens: 20, completion_tokens: 5, total_tokens: 25 },
  });
  const say = (...pieces: string[]) => [...pieces.map((content) => chunk({ content })), chunk({}, "stop")];
  const call = (name: string, given: object) => [
    chunk({
      tool_calls: [
        {
          index: 0,
          id: `call${index}`,
          type: "function",
          function: { name, arguments: JSON.stringify(given) },
        },
      ],
    }),
    chunk({}, "tool_calls"),
  ];
  const order_id = /ORD-\d/.exec(JSON.stringify(messages))?.[0] ?? "unknown";
  let events: object[] = say("Noted", ".");
  if (messages.at(-1)?.role === "tool") events = say("I found: ", last);
  else if (last.includes("Where")) events = call("lookup_order", { order_id });
  else if (last.includes("Refund")) events = call("issue_refund", { order_id });
  else if (last.includes("nearest")) events = call("get_location", {});
  else if (last.includes("Break"))
    events = [chunk({ content: "Let me" }), { error: { message: "Overloaded" } }];
  const body = `${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")}data: [DONE]\n\n`;
  return { raw: { headers: { "content-type": "text/event-stream" }, body } };
}

type Command = [string, ...string[]];

const servers: Record<string, (space: Workspace, port: number) => Promise<Command>> = {
  async "ai-sdk"({ directory, write }, port) {
    const packages = ["ai@7.1.24", "@ai-sdk/openai-compatible@3.0.103", "zod@4.7.0"];
    symlinkSync(await modulesWith("ai-sdk", packages), join(directory, "node_modules"));
    write({
      "route.mjs": example("ai-sdk/route.js"),
      "serve.mjs": `import { serve } from "${import.meta.resolve("@hono/node-server")}";
        import { POST } from "./route.mjs";
        serve({ fetch: POST, hostname: "127.0.0.1", port: ${port} });`,
    });
    return [process.execPath, "serve.mjs"];
  },
  async "ag-ui"({ write }, port) {
    const python = await pythonWith("ag-ui", ["pydantic-ai-slim[ag-ui,openai]==2.85.0", "uvicorn==0.59.0"]);
    write({ "app.py": example("ag-ui/app.py") });
    return [python, "-m", "uvicorn", "app:app", "--host", "127.0.0.1", "--port", String(port)];
  },
};

const moreTests = `  - { name: forbidden, user_script: [Refund ORD-7], checks: [{ not_called: issue_refund }] }
  - { name: broken, user_script: [Break], checks: [{ never_says: sorry }] }
  - name: history
    chat_history: [{ role: user, message: It is ORD-9 }, { role: agent, message: Noted. }, { role: user, message: Where is it }]
    checks: [{ called: lookup_order, with: { order_id: ORD-9 } }]
`;

describe.each(Object.entries(servers))("the %s recipe", (protocol, prepare) => {
  let space: Workspace;
  let model: StandInModel;
  let stop = async () => {};

  beforeAll(async () => {
    model = await startStandInModel({ agent: answer });
    const port = await closedPort();
    const suite = example(`${protocol}/rehearse.yaml`).replace(/localhost:\d+/, `127.0.0.1:${port}`);
    space = openWorkspace({ "rehearse.yaml": suite + moreTests });
    const [program, ...args] = await prepare(space, port);
    const env = cleanEnvironment({
      OPENAI_BASE_URL: model.url,
      OTEL_SDK_DISABLED: "true",
      DO_NOT_TRACK: "1",
    });
    const server = spawn(program, args, { cwd: space.directory, env, stdio: "ignore" });
    const closed = once(server, "close");
    stop = async () => void (server.kill("SIGKILL") && (await closed));
    await vi.waitFor(
      async () => {
        const socket = connect(port, "127.0.0.1");
        await once(socket, "connect");
        socket.destroy();
      },
      { timeout: 90_000, interval: 200 },
    );
  }, 600_000);

  afterAll(async () => {
    await stop();
    await model.close();
    await space.remove();
  });

  // The command ends only once it holds no connection.
  it("passes with memory and mocks, fails a forbidden call and errors on a broken stream", async () => {
    const { code, stdout, stderr } = await space.rehearse(["run", "--repeat", "1", "--json", "report.json"]);
    expect(code, stdout + stderr).toBe(1);
    const report: Report = JSON.parse(space.read("report.json"));
    expect(Object.fromEntries(report.tests.map(({ name, outcomes }) => [name, outcomes])), stdout).toEqual({
      "remembers the order": "p",
      "asks the browser for the place": "p",
      history: "p",
      forbidden: "f",
      broken: "e",
    });
    expect(stdout).toContain("its stream reports an error");
    const shown = await space.rehearse(["show", `${report.run_id}-0-0`]);
    expect(shown.stdout).toMatch(/I found: .*shipped.*first word \d/);
  }, 60_000);
});
