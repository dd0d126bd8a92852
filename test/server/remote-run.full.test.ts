import { expect, it, onTestFinished } from "vitest";
import { type Files, workspace } from "#test/rehearse";
import { startServer } from "#test/server";
import { refusal, startStandInModel } from "#test/stand-in-model";
import { startStandInServer } from "#test/stand-in-server";
import { agentSaying, countRuns, eventually, helpTest, listener, reportOf } from "./fixtures";

const asking = (name: string) => ({ name, chat_history: [{ user: name }], checks: [{ says: "help" }] });

async function remoteProject(files: Files, environment = {}) {
  const server = await startServer({ environment });
  const space = workspace(files, { REHEARSE_API_KEY: server.key, ...environment });
  return { server, space, remotely: ["run", "--server", server.url] };
}

/** Without what differs between any two runs, and the pointers to where a run is kept. */
function steady(text: string): string {
  return text
    .replace(/(rehearse show|http:\S+\/v1\/(?:runs|trials)\/).*/g, "SEE")
    .replace(/run\\?_[a-z\d]{16}/g, "RUN")
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z?/g, "TIME")
    .replace(/[\d.]+ m?s\b|time="[\d.]+"|"(median|p95)": ?[\d.]+/g, "DURATION");
}

it.each([
  { verdict: "passed", code: 0, names: ["steady"] },
  { verdict: "failed", code: 1, names: ["steady", "broken", "filtered"] },
  { verdict: "inconclusive", code: 3, names: ["steady", "filtered"] },
])("gives the output, reports and exit code of a local run that $verdict", async ({ code, names }) => {
  const model = await startStandInModel({
    agent({ last }) {
      if (last === "filtered") return { raw: refusal(400, "Filtered.", "content_filter") };
      return last === "broken" ? "No." : "I can help.";
    },
  });
  onTestFinished(model.close);
  const suite = {
    agent: { name: "support", type: "openai", model: "m" },
    repeat: 3,
    tests: names.map(asking),
  };
  const { space, remotely } = await remoteProject({ "rehearse.yaml": suite }, { OPENAI_BASE_URL: model.url });

  async function run(args: string[]) {
    const exit = await space.rehearse([
      ...args,
      "--json",
      "r.json",
      "--junit",
      "r.xml",
      "--markdown",
      "r.md",
    ]);
    return {
      code: exit.code,
      texts: [exit.stdout, ...["r.json", "r.xml", "r.md"].map(space.read)].map(steady),
    };
  }
  const local = await run(["run"]);
  expect(local.code).toBe(code);
  expect(await run(remotely)).toEqual(local);
});

it("pairs every test with a local baseline, though its secrets come from the environment", async () => {
  const model = await startStandInModel();
  onTestFinished(model.close);
  const test = {
    ...helpTest,
    checks: [{ judge: "It helps." }],
    dynamic_variables: { secret__id: { env: "TOKEN" } },
  };
  const settings = { model: "m", base_url: model.url, api_key_env: "TOKEN" };
  const suite = { agent: { type: "openai", ...settings }, judge: settings, repeat: 5, tests: [test] };
  const { space, remotely } = await remoteProject({ "rehearse.yaml": suite });
  await space.rehearse(["run", "--json", "baseline.json"], { TOKEN: "first-token" });
  model.requests.length = 0;
  const { stdout } = await space.rehearse([...remotely, "--baseline", "baseline.json", "--json", "-"], {
    TOKEN: "second-token",
  });
  expect(JSON.parse(stdout).comparison).toMatchObject({
    tests: [{ verdict: "no_change_detected" }],
  });
  expect(new Set(model.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set(["Bearer second-token"]),
  );
});

it("uploads recordings that are larger than one request may be", async () => {
  const messages = (index: number) => [
    { role: "assistant", content: (index === 17 ? "No. " : "help").repeat(50_000) },
  ];
  const { space, remotely } = await remoteProject({
    "rehearse.yaml": {
      agent: { type: "recorded", file: "runs.jsonl" },
      tests: [{ name: "t", checks: [{ says: "help" }] }],
    },
    "runs.jsonl": Array.from({ length: 40 }, (_, index) => ({ test: "t", messages: messages(index) })),
  });
  const { stdout } = await space.rehearse([...remotely, "--json", "-"]);
  expect(JSON.parse(stdout).tests[0].outcomes).toBe(`${"p".repeat(17)}f${"p".repeat(22)}`);
});

it("starts one run and sees it through when answers are lost and the server is away", async () => {
  const agent = await agentSaying("I can help.");
  const { server, space } = await remoteProject({
    "rehearse.yaml": { agent: { type: "http", url: agent.url }, tests: [helpTest] },
  });
  let count = 0;
  const proxy = await startStandInServer(async ({ method, path, headers, text }) => {
    const own = { "xi-api-key": server.key, "idempotency-key": String(headers["idempotency-key"]) };
    const response = await server.request(`${method} ${path}`, text || undefined, own);
    const passedOn = Object.fromEntries([...response.headers].filter(([name]) => name.startsWith("x-")));
    const reply = { status: response.status, headers: passedOn, body: await response.text() };
    return [{ drop: true }, reply, { status: 502 }, { drop: true }][count++] ?? reply;
  });
  onTestFinished(proxy.close);
  expect((await space.rehearse(["run", "--server", proxy.url])).code).toBe(0);
  expect(await countRuns(server)).toBe(1);
});

it("cancels the run on Ctrl-C", async () => {
  const agent = await listener(() => ({ hang: true }));
  const suite = { agent: { type: "http", url: agent.url }, tests: [helpTest] };
  const { server, space, remotely } = await remoteProject({ "rehearse.yaml": suite });
  const running = space.start(remotely);
  const id = await eventually(() => /run_\w+/.exec(running.output())?.[0]);
  running.process.kill("SIGINT");
  expect(await running.exit).toMatchObject({ code: 130, stderr: expect.stringContaining(`Cancelled ${id}`) });
  expect((await reportOf(server, id)).stop.reason).toBe("cancelled");
});

it("names a missing, wrong or read-only key, and a server that is not there, with exit code 2", async () => {
  const page = await listener(() => ({ body: "<html>" }));
  const suite = { agent: { type: "http", url: page.url }, tests: [helpTest] };
  const { server, space, remotely } = await remoteProject({ "rehearse.yaml": suite });
  const { key } = await server.json("POST /v1/keys", { name: "viewer", access: "read" });
  const refused = (text: string) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect(await space.rehearse(remotely, { REHEARSE_API_KEY: "" })).toMatchObject(
    refused("Set REHEARSE_API_KEY"),
  );
  expect(await space.rehearse(remotely, { REHEARSE_API_KEY: "wrong" })).toMatchObject(refused("no such key"));
  expect(await space.rehearse(remotely, { REHEARSE_API_KEY: key })).toMatchObject(refused("read-only"));
  const other = await listener(() => ({ body: { ok: true } }));
  expect(await space.rehearse(["runs", "--server", other.url])).toMatchObject(
    refused("does not answer as a Rehearse"),
  );
  expect(await space.rehearse(["run", "--server", page.url])).toMatchObject(
    refused("does not answer as a Rehearse"),
  );
  await server.stop();
  expect(await space.rehearse(remotely)).toMatchObject(refused(`Cannot reach ${server.url}`));
});

it("follows up a collapse against a baseline from another machine, and fetches the extra trials", async () => {
  const model = await startStandInModel({
    agent: ({ body }) => (body.model === "broken" ? "No." : "I can help."),
  });
  onTestFinished(model.close);
  const suite = { agent: { type: "openai", model: "m" }, repeat: 2, tests: [asking("steady")] };
  const { space, remotely } = await remoteProject({ "rehearse.yaml": suite }, { OPENAI_BASE_URL: model.url });
  await space.rehearse(["run", "--json", "main.json"]);
  const gate = ["--baseline", "main.json", "--gate", "regression"];
  expect((await space.rehearse([...remotely, ...gate, "--model", "broken", "--json", "r.json"])).code).toBe(
    1,
  );
  expect(JSON.parse(space.read("r.json"))).toMatchObject({
    trials: { length: 2 },
    follow_up_trials: { length: 6 },
  });
});
