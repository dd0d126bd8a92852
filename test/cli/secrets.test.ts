import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { workspace } from "#test/rehearse";
import { agent, helpTest, judge, project, runForReport, server } from "./fixtures";

const noEndpoint = { OPENAI_BASE_URL: undefined, OPENAI_API_KEY: undefined };

it("sends secrets to the agent, and leaves them in no stored byte, report or output", async () => {
  const secrets = ["from-the-environment", "written-in-a-header", "written-as-a-variable"];
  const received: unknown[] = [];
  const echo = await server(({ headers }) => {
    received.push([headers.authorization, headers["x-api-key"], headers["x-user"]]);
    return { status: received.length === 1 ? 200 : 500, body: { message: JSON.stringify(headers) } };
  });
  const headers = {
    Authorization: { env: "AGENT_TOKEN", prefix: "Bearer " },
    "X-Api-Key": secrets[1],
    "X-User": "{{secret__user}}",
  };
  const test = helpTest("echo", { dynamic_variables: { secret__user: secrets[2] } });
  const suite = workspace(
    { "rehearse.yaml": { agent: { type: "http", url: echo.url, headers }, repeat: 2, tests: [test] } },
    { AGENT_TOKEN: secrets[0] },
  );
  const run = await runForReport(suite, ["--junit", "out/junit.xml", "--markdown", "out/summary.md"]);
  const shown = await Promise.all(run.report.trials.map(({ id }) => suite.rehearse(["show", id])));

  expect(received[0]).toEqual([`Bearer ${secrets[0]}`, secrets[1], secrets[2]]);
  expect(run.report.totals).toMatchObject({ failed: 1, errored: 1 });
  const files = readdirSync(suite.directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== "rehearse.yaml")
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
  const everything = [...files, ...[run, ...shown].flatMap(({ stdout, stderr }) => [stdout, stderr])].join();
  expect(everything).toContain("[redacted]");
  expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
});

it("names a missing variable before the run, but only if a selected test uses it", async () => {
  const judged = helpTest("judged", { success_condition: "Is polite." });
  const suite = await project({
    "rehearse.yaml": {
      agent,
      judge: { ...judge, api_key_env: "JUDGE_KEY" },
      tests: [judged, helpTest("code")],
    },
  });
  const { code, stderr } = await suite.rehearse(["run"], { JUDGE_KEY: "" });
  expect([code, suite.model.requests.length]).toEqual([2, 0]);
  expect(stderr).toMatch(/^rehearse.yaml:\d+: The environment variable JUDGE_KEY is not set/);
  expect((await suite.rehearse(["run", "--filter", "code"])).code).toBe(0);
});

it("refuses a model that has no server", async () => {
  const suite = workspace({ "rehearse.yaml": { agent, tests: [helpTest("any")] } }, noEndpoint);
  const { code, stderr } = await suite.rehearse(["validate"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/OPENAI_API_KEY.*OPENAI_BASE_URL/)]);
});

it("sends OPENAI_API_KEY to a model on loopback only when the model names it", async () => {
  const suite = await project({});
  for (const key of [{}, { api_key_env: "OPENAI_API_KEY" }]) {
    suite.write({
      "rehearse.yaml": { agent: { ...agent, base_url: suite.model.url, ...key }, tests: [helpTest("any")] },
    });
    await suite.rehearse(["run"], { OPENAI_BASE_URL: undefined });
  }
  expect(suite.model.requests.map(({ headers }) => headers.authorization)).toEqual([
    undefined,
    "Bearer dummy-key",
  ]);
});

it("does not repeat a key that was pasted where a reference belongs", async () => {
  const suite = workspace({
    "rehearse.yaml": { agent: { ...agent, api_key: "sk-pasted" }, tests: [helpTest("any")] },
  });
  const { stderr } = await suite.rehearse(["validate"]);
  expect(stderr).toContain("agent.api_key must be a mapping with env");
  expect(stderr).not.toContain("sk-pasted");
});
