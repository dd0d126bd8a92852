import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openWorkspace, type Workspace, workspace } from "#test/rehearse";
import { type Server, startServer, TEST_KEY } from "#test/server";
import { refusal, startStandInModel } from "#test/stand-in-model";
import { eventually } from "./fixtures";

// A server and the commands share one data directory, so each command can read the same runs both ways.

const HOSTILE = "</script><img src=x onerror=alert(1)>";
const asking = (name: string, more = {}) => ({
  name,
  chat_history: [{ user: name }],
  checks: [{ says: "help" }],
  ...more,
});

const suite = {
  agent: {
    name: "support",
    type: "openai",
    model: "good",
    tools: [{ type: "function", function: { name: "refund" } }],
  },
  judge: { model: "judge" },
  repeat: 6,
  tests: [
    asking("filtered"),
    asking(HOSTILE),
    asking("judged", {
      checks: [{ not_called: "refund" }, { max_latency_ms: 60_000 }],
      success_condition: "Offers help.",
      success_examples: ["I can help."],
      failure_examples: ["Go away.", "No help here."],
    }),
  ],
};
const label = { id: "same", reply: "I can help.", criterion: "Offers help.", pass: true };

let space: Workspace;
let server: Server;
const ids = { GOOD: "", BAD: "", LIVE: "" };

beforeAll(async () => {
  const model = await startStandInModel({
    agent({ body, last }) {
      if (body.model === "silent") return { raw: { hang: true } };
      if (last === "filtered") return { raw: refusal(400, "Filtered.", "content_filter") };
      return body.model === "bad" ? `No. ${HOSTILE}` : "I can help.";
    },
    judge: ({ last }) => [
      {
        verdict: /help/.test(JSON.stringify(JSON.parse(last).transcript)) ? "pass" : "fail",
        reason: "So it is.",
      },
    ],
  });
  space = openWorkspace(
    { "rehearse.yaml": suite, "labels.jsonl": [label, { ...label, pass: false }] },
    { OPENAI_BASE_URL: model.url, REHEARSE_API_KEY: TEST_KEY },
  );
  server = await startServer({ space, environment: { REHEARSE_JUDGE_MODEL: "its-own" } });
  const idIn = (output: string) => /run_\w+/.exec(output)?.[0] ?? "";
  ids.GOOD = idIn((await space.rehearse(["run", "--json", "good.json"])).stdout);
  ids.BAD = idIn(
    (await space.rehearse(["run", "--model", "bad", "--baseline", "good.json", "--server", server.url]))
      .stdout,
  );
  const live = space.start(["run", "--model", "silent", "--repeat", "1", "--server", server.url]);
  ids.LIVE = await eventually(() => idIn(live.output()));
  await server.json(`PUT /v1/trials/${ids.GOOD}-2-0/mark`, { mark: "wrong", note: "Too curt." });
  return model.close;
});
afterAll(() => space.remove());

const wordsOf = (line: string) =>
  line.replace(/GOOD|BAD|LIVE/g, (name) => ids[name as keyof typeof ids]).split(" ");

describe("a command prints the same from a data directory and from its server", () => {
  it.concurrent.for<[line: string, code: number, shows: RegExp]>([
    ["runs --limit 2", 0, /unfinished[\s\S]*failed[\s\S]*Raise --limit/],
    ["show", 0, /It has not finished\. Trials so far: 3 pending/],
    [
      "show latest --all --json -",
      0,
      /"verdict": "failed"[\s\S]*"comparison": .*"regressed"[\s\S]*Next: rehearse show run_/,
    ],
    ["show GOOD --html -", 0, /^<!doctype html>/],
    ["show GOOD-2-0", 0, /marked wrong: Too curt/],
    ["show BAD-1-0", 0, /a check failed here/],
    ["show GOOD-2-6", 2, /There is no trial/],
    ["show LIVE-0-0", 2, /has not finished/],
    ["show run_gone", 2, /There is no run.*`rehearse runs`/],
    ["history --filter JUDGED --json -", 0, /"name": "judged"[\s\S]*broken/],
    ["compare good.json latest --markdown -", 1, /regressed/i],
    ["compare GOOD LIVE", 2, /has not finished/],
    ["mark BAD-1-1 right --note agreed", 0, /should have failed/],
    ["mark BAD-1-2 none", 0, /has no mark now/],
    ["mark BAD-0-0 wrong", 2, /no verdict to mark/],
    ["pin BAD-1-0 --out -", 0, /says: help/],
    ["pin BAD-1-0 --turn 9", 2, /`rehearse show .*--turn takes one/],
    ["pin GOOD-1-0", 2, /Only a failure/],
    ["calibrate --min-agreement 0.9", 1, /2 of 4 cases/],
    ["calibrate --examples --filter filtered", 2, /nothing to calibrate on.*--labels FILE/],
    ["calibrate --labels labels.jsonl", 0, /1 of 2 cases/],
  ])("%s", async ([line, code, shows], { expect }) => {
    const flag = ` --server ${server.url}`;
    const local = await space.rehearse(wordsOf(line));
    expect(local.stdout + local.stderr).toMatch(shows);
    expect(local.code).toBe(code);

    const remote = await space.rehearse(wordsOf(line + flag));
    // Each calibration is a run of its own.
    const steady = (text: string) => (line.startsWith("calibrate") ? text.replace(/run_\w+/g, "RUN") : text);
    const withoutFlag = (text: string) => steady(text.replaceAll(flag, ""));
    expect([remote.code, withoutFlag(remote.stdout), withoutFlag(remote.stderr)]).toEqual([
      code,
      steady(local.stdout),
      steady(local.stderr),
    ]);
    const hints = (remote.stdout + remote.stderr).match(/(?<=: |`)rehearse \w+[^`\n]*/g) ?? [];
    if (!line.endsWith(" -")) expect(hints.filter((hint) => !hint.endsWith(flag))).toEqual([]);
  });
});

it("refuses to mix a server with a path or a data directory", async () => {
  const remotely = (...words: string[]) => space.rehearse([...words, "--server", server.url]);
  expect(await remotely("show", "rehearse.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Leave out rehearse.yaml"),
  });
  expect(await remotely("runs", "--data-dir", ".rehearse")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cannot be used with"),
  });
});

it("calibrates a server's own judge on its marks, with no suite at hand", async () => {
  const elsewhere = workspace({}, { REHEARSE_API_KEY: server.key });
  expect(await elsewhere.rehearse(["calibrate", "--server", server.url])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Calibrating the server's judge on 1 case\n[\s\S]*false pass/),
  });
});

it("serves the command's HTML report as a download, in which users' text stays text", async () => {
  const response = await server.request("GET /v1/runs/latest/report/html");
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": "text/html; charset=utf-8",
    "content-disposition": `attachment; filename="${ids.BAD}.html"`,
    "content-security-policy": "sandbox",
    "x-content-type-options": "nosniff",
  });
  const html = await response.text();
  expect(html).toBe((await space.rehearse(["show", ids.BAD, "--html", "-"])).stdout);
  expect(html).toContain("onerror=alert(1)");
  expect(html).not.toContain("<img src=x");
});

it("refuses a mark that would overwrite one that the caller has not seen", async () => {
  const path = `/v1/trials/${ids.BAD}-1-5/mark`;
  const send = (method: string, condition: Record<string, string>, mark?: string) =>
    server.request(`${method} ${path}`, mark && { mark }, { "xi-api-key": server.key, ...condition });
  const first = await send("PUT", { "if-none-match": "*" }, "right");
  const seen = { "if-match": first.headers.get("etag") ?? "" };
  expect((await send("PUT", { "if-none-match": "*" }, "wrong")).status).toBe(412);
  expect((await send("PUT", seen, "wrong")).status).toBe(200);
  expect((await send("DELETE", seen)).status).toBe(412);
  expect((await server.json(`GET ${path}`)).mark.mark).toBe("wrong");
});
