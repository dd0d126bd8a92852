// Has a release make a store with one of everything, and saves it with what that release says about it.
// npx tsx test/upgrades/save-release.ts PATH/TO/RELEASE/dist/rehearse.js test/upgrades/format-1
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import Libsql from "libsql";
import { Webhook } from "standardwebhooks";
import { openWorkspace, startNode } from "#test/rehearse";
import { startStandInModel } from "#test/stand-in-model";
import { startStandInServer } from "#test/stand-in-server";
import {
  AGENT_TOKEN,
  bakery,
  flagsIn,
  ORIGIN,
  routesIn,
  type Saved,
  SECRET_KEY,
  type Surface,
} from "./scenario";

const [cli = "", output = ""] = process.argv.slice(2).map((path) => resolve(path));

let answersLeft = Infinity;
const model = await startStandInModel({
  ...bakery,
  intercept: () => (answersLeft-- > 0 ? undefined : { hang: true }),
});
const listener = await startStandInServer(({ path }) =>
  path === "/gone" ? { status: 410 } : { body: { message: "We open at seven." } },
);

const said = (message: string) => [{ role: "user", message }];
const hours = {
  name: "gives the hours",
  chat_history: said("When do you open?"),
  checks: [{ says: "seven" }],
};
const apology = {
  name: "apologises",
  chat_history: said("My cake was late."),
  success_condition: "Apologises.",
};
const tracking = {
  name: "tracks a cake",
  type: "simulation",
  simulation_scenario: "You want to know where your cake is.",
  mocks: { find_order: [{ result: "baking" }] },
  checks: [{ called: "find_order", with: { order: "CAKE-7" } }],
};
const parameters = { type: "object", properties: { order: { type: "string", description: "Its number" } } };
const space = openWorkspace({
  "rehearse.yaml": {
    agent: {
      name: "bakery",
      type: "openai",
      model: "agent",
      prompt: "Help. Apologise.",
      tools: [{ type: "function", function: { name: "find_order", parameters } }],
    },
    judge: { model: "judge" },
    simulator: { model: "simulator" },
    repeat: 2,
    tests: [hours, apology, tracking],
  },
  "rude.txt": "Help.",
});

const environment = {
  OPENAI_BASE_URL: model.url,
  REHEARSE_SECRET_KEY: SECRET_KEY,
  REHEARSE_PUBLIC_URL: ORIGIN,
  TZ: "UTC",
};
const start = (line: string) => startNode([cli, ...line.split(" ")], space.directory, environment);

async function rehearse(line: string): Promise<string> {
  const { code, stdout, stderr } = await start(line).exit;
  if (code !== 0 && code !== 1) throw new Error(`rehearse ${line} ended with ${code}: ${stderr}`);
  return stdout;
}

async function until<Value>(look: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
  for (let tries = 0; tries < 600; tries++, await sleep(100)) {
    const value = await look();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${look}`);
}

const runLocally = async (flags: string) => JSON.parse(await rehearse(`run ${flags}`)).run_id;
const local = await runLocally("--json -");
await rehearse(`show ${local} --json report.json`);
const compared = await runLocally("--prompt-file rude.txt --baseline latest --gate regression --json -");
await runLocally(`--rejudge ${compared} --json -`);
await rehearse("run --repeat auto --filter hours");
await rehearse(`mark ${compared}-1-0 right`);

const server = start("serve --port 0 --judge-model judge --simulator-model simulator");
process.on("exit", () => server.process.kill());
const url = await until(() => /Listening on (\S+)\n/.exec(server.output())?.[1]);
const write = /^Key: (\S+)/m.exec(server.output())?.[1] ?? "";

async function api(line: string, body?: unknown, headers = {}) {
  const [method, path] = line.split(" ");
  const response = await fetch(`${url}/v1/${path}`, {
    method,
    headers: { "xi-api-key": write, "content-type": "application/json", ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${line} answered ${response.status} ${text}`);
  return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
}

async function finished({ id }: { id: string }): Promise<string> {
  await until(async () => (await api(`GET runs/${id}/progress`)).state === "finished");
  return id;
}

const read = (await api("POST keys", { name: "wallboard", access: "read" })).key;
await api("PUT secrets/agent_token", { value: AGENT_TOKEN, hosts: ["127.0.0.1"] });
const values = { production: "127.0.0.1:9", staging: "127.0.0.1:19" };
const variable = await api("POST convai/environment-variables", { type: "string", label: "shop", values });
const tool = await api("POST convai/tools", {
  tool_config: {
    type: "webhook",
    name: "find_order",
    description: "Finds an order",
    api_schema: {
      url: "https://{{system__env_shop}}/orders",
      method: "POST",
      request_headers: { Authorization: "Bearer token-of-the-order-tool" },
      request_body_schema: parameters,
    },
  },
});

const outer = await api("POST convai/agent-testing/folders", { name: "Counter" });
const inner = await api("POST convai/agent-testing/folders", { name: "Cakes", parent_folder_id: outer.id });
const addTest = async (test: object) => (await api("POST convai/agent-testing/create", test)).id;
const tests = [
  await addTest({ ...hours, tags: ["quick"], parent_folder_id: outer.id }),
  await addTest({ ...apology, success_condition: "To be written" }),
  await addTest({ ...tracking, parent_folder_id: inner.id }),
  // Too large for an item, so it is kept as a blob.
  await addTest({ ...hours, name: "long story", chat_history: said("Once upon a time. ".repeat(4000)) }),
];
await api(`PUT convai/agent-testing/${tests[1]}`, apology);
await api("POST convai/agent-testing/bulk-move", { entity_ids: [tests[1]], move_to: inner.id });
await api(`DELETE convai/agent-testing/${await addTest({ ...hours, name: "deleted before the upgrade" })}`);
// Enough changes for the library's catalog to have a snapshot.
for (let count = 0; count < 250; count++)
  await api(`PATCH convai/agent-testing/folders/${inner.id}`, { name: "Cakes" });

const prompted = (prompt: string) => ({ agent: { prompt: { prompt, llm: "agent", tool_ids: [tool.id] } } });
const { agent_id: agent } = await api("POST convai/agents/create", {
  name: "Bakery",
  conversation_config: prompted("To be written"),
});
const { version_id } = await api(`PATCH convai/agents/${agent}`, { conversation_config: prompted("Help.") });
const { created_branch_id: branch_id } = await api(`POST convai/agents/${agent}/branches`, {
  parent_version_id: version_id,
  name: "kind",
  description: "It apologises",
  conversation_config: prompted("Help. Apologise."),
});
const { agent_id: httpAgent } = await api("POST convai/agents/create", {
  name: "Till",
  agent: { type: "http", url: listener.url, headers: { Authorization: { secret: "agent_token" } } },
  platform_settings: { testing: { attached_tests: [{ test_id: tests[0] }] } },
});

const hook = await api("POST hooks", { name: "deploys", agent_id: httpAgent });
await api("POST subscriptions", { url: `${listener.url}/heard?key=1` });
await api("POST subscriptions", { url: `${listener.url}/gone`, hook_id: hook.id });
const event = { id: "msg_deploy_1", body: JSON.stringify({ commit: "4f2d1c0" }) };
const sentAt = new Date();
const { run_id: hookRun } = await api(`POST hooks/${hook.id}/events`, event.body, {
  "webhook-id": event.id,
  "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
  "webhook-signature": new Webhook(hook.secret).sign(event.id, sentAt, event.body),
});
await finished({ id: hookRun });

const runTests = `convai/agents/${agent}/run-tests`;
const counter = { tests: [{ test_id: outer.id }], repeat_count: 2 };
const repeatable = { path: `/v1/${runTests}`, key: "nightly-1", body: counter };
const served = await finished(await api(`POST ${runTests}`, counter, { "idempotency-key": repeatable.key }));
const again = { statuses: ["failed"], agent_id: agent, branch_id };
await finished(await api(`POST convai/test-invocations/${served}/resubmit`, again));
const kind = await finished(await api(`POST ${runTests}`, { ...counter, branch_id, baseline: served }));
await api(`PUT trials/${served}-0-0/mark`, { mark: "wrong", note: "Too generous" });
await finished(await api("POST calibrations", { marks: true }));
await startNode([cli, "run", "--server", url], space.directory, { ...environment, REHEARSE_API_KEY: write })
  .exit;
await api("POST conversations", "User: Is the rye vegan?\nAgent: It is.");
await api("POST plan-parts", {
  tests: [{ id: "never run", folder: [], test: hours, repeat: 1, min_pass_rate: 1 }],
});
await until(async () => !JSON.stringify(await api("GET deliveries")).includes('"pending"'));

const listRuns = "convai/test-invocations?include_resubmissions=true";
const halfDone = () =>
  until(async () => {
    const [newest] = (await api(`GET ${listRuns}`)).results;
    return newest.state === "running" && newest.passed === 3 && newest.id;
  });
answersLeft = 3;
const interruptedRun = start("run --filter hours --repeat 6");
const interrupted = await halfDone();
interruptedRun.process.kill("SIGKILL");
await interruptedRun.exit;
await sleep(200);
answersLeft = 3;
await api(`POST ${runTests}`, { tests: [{ test_id: tests[0] }], repeat_count: 6 });
const cutOff = await halfDone();

const answers: Saved["answers"] = {};
async function save(path: string) {
  answers[`/v1/${path}`] = await api(`GET ${path}`);
  return api(`GET ${path}`);
}

for (const { id, state } of (await save(listRuns)).results) {
  for (const path of [
    `convai/test-invocations/${id}`,
    `runs/${id}/progress?outcomes=true`,
    `runs/${id}/tests`,
  ])
    await save(path);
  for (const trial of (await save(`runs/${id}/trials`)).trials.slice(0, 6)) await save(`trials/${trial.id}`);
  if (state === "finished")
    for (const file of ["", "/json", "/junit"]) await save(`runs/${id}/report${file}`);
}
for (const id of [agent, httpAgent]) {
  await save(`convai/agents/${id}`);
  for (const branch of (await save(`convai/agents/${id}/branches`)).results) {
    for (const version of (await save(`convai/agents/${id}/branches/${branch.id}`)).most_recent_versions) {
      await save(`convai/agents/${id}/versions/${version.id}`);
      await save(`convai/agents/${id}?version_id=${version.id}`);
    }
  }
}
for (const { id } of (await save("deliveries")).deliveries) await save(`deliveries/${id}`);
for (const { conversation_id: id } of (await save("convai/conversations")).conversations)
  await save(`convai/conversations/${id}`);
for (const path of [
  ...["keys", "secrets", "hooks", `hooks/${hook.id}`, "subscriptions", "history"],
  ...["agents", "agent-testing", "tools", "environment-variables"].map((list) => `convai/${list}`),
  ...tests.map((id) => `convai/agent-testing/${id}`),
  ...[outer, inner].map(({ id }) => `convai/agent-testing/folders/${id}`),
  ...[`${compared}-1-0`, `${served}-0-0`].map((id) => `trials/${id}/mark`),
  `convai/tools/${tool.id}`,
  `convai/environment-variables/${variable.id}`,
  `history/test?test_id=${tests[1]}`,
  `compare?before=${served}&after=${kind}`,
])
  await save(path);

const printed: Saved["printed"] = {};
for (const line of [`show ${compared} --json -`, `compare report.json ${compared} --json -`])
  printed[line] = await rehearse(line);

const surface: Surface = { commands: {}, routes: routesIn(await api("GET openapi.json")) };
async function explore(command: string): Promise<void> {
  const help = await rehearse(`${command} --help`.trim());
  surface.commands[command] = flagsIn(help);
  const names = help.split("\nCommands:")[1]?.match(/(?<=^ {2})(?!help)\w+/gm) ?? [];
  for (const name of names) await explore(`${command} ${name}`.trim());
}
await explore("");

server.process.kill("SIGKILL");
await server.exit;
const database = join(space.directory, ".rehearse/rehearse.db");
new Libsql(database).exec("PRAGMA wal_checkpoint(TRUNCATE)");

const saved: Saved = {
  made_at: Date.now(),
  keys: { write, read },
  hook: { id: hook.id, secret: hook.secret, event, run: hookRun },
  runs: { local, compared, interrupted, served, cutOff },
  repeatable,
  answers,
  printed,
};
mkdirSync(output, { recursive: true });
writeFileSync(join(output, "rehearse.db.gz"), gzipSync(readFileSync(database)));
writeFileSync(join(output, "answers.json.gz"), gzipSync(JSON.stringify(saved)));
writeFileSync(join(output, "surface.json"), `${JSON.stringify(surface, null, 2)}\n`);
for (const file of ["report.json", "rehearse.yaml"])
  copyFileSync(join(space.directory, file), join(output, file));
await Promise.all([model.close(), listener.close(), space.remove()]);
