import { execFileSync } from "node:child_process";
import { onTestFinished } from "vitest";
import { createApp } from "#api/app";
import type { Plan } from "#core/runs/plan";
import type { Engine } from "#engine/engine";
import { Database } from "#local/database";
import { Runner } from "#local/runner";
import { SERVER_OWNER } from "#pipeline/ports";
import { SecretStore } from "#service/secrets/secret-store";
import { readServerSettings } from "#service/server/settings";
import { askingPlan } from "#test/aws/drive";
import { scratchDirectory } from "#test/scratch";
import { ended, scriptedEngine } from "#test/scripted-engine";

/** A shift with no end, so many milliseconds from now. */
export const later = (ms = 0) => ({ now: Date.now() + ms, hasTime: () => true });

const SEARCH = `
const { readdirSync, readFileSync, statSync } = require("node:fs");
const holds = (path) => statSync(path).isFile() && readFileSync(path).includes(process.env.TEXT);
console.log(JSON.stringify(readdirSync(".", { recursive: true }).filter(holds)));
`;

/** Another process reads them, since closing a file here would drop this process's SQLite locks on it. */
export function filesHolding(directory: string, text: string): string[] {
  const options = { cwd: directory, env: { TEXT: text }, encoding: "utf8" } as const;
  return JSON.parse(execFileSync(process.execPath, ["--eval", SEARCH], options));
}

/** Every key in the store, and every message and change. */
export function contentsOf(directory: string): string[] {
  const database = new Database(directory);
  const sql = `SELECT partition || ' ' || sort AS name FROM items WHERE partition NOT IN ('store', 'lost-baselines')
    UNION ALL SELECT key FROM blobs WHERE key NOT LIKE 'leftovers/%'
    UNION ALL SELECT body FROM messages UNION ALL SELECT item FROM changes`;
  const rows = database.prepare<{ name: string }>(sql).all();
  database.close();
  return rows.map(({ name }) => name);
}

/** A server in this process. Its agent does as `agent.play` says. */
export async function openServer() {
  const directory = scratchDirectory();
  const agent: { play: Engine["runTrial"] } = { play: async () => ended("passed") };
  const faults: unknown[] = [];
  const reportFault = (error: unknown) => void faults.push(error);
  const engine = scriptedEngine((request) => agent.play(request));
  const runner = await Runner.start({ directory, owner: SERVER_OWNER, engine, onError: reportFault });
  onTestFinished(() => runner.close());
  const { services } = runner;
  const settings = readServerSettings({
    OPENAI_BASE_URL: "http://127.0.0.1:9/v1",
    REHEARSE_API_KEY: "key",
    REHEARSE_SECRET_KEY: "k".repeat(32),
    REHEARSE_JUDGE_MODEL: "judge",
  });
  const secrets = new SecretStore(services.table, settings.secretKey);
  const app = createApp({ services, owner: SERVER_OWNER, settings, secrets, reportFault });

  /** Such as `send("POST keys", body)`. */
  async function send(line: string, body?: unknown, headers = {}) {
    const [method, path] = line.split(" ");
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const response = await app.request(`/v1/${path}`, {
      method,
      body: text,
      headers: { "xi-api-key": "key", ...headers },
    });
    return { status: response.status, body: JSON.parse((await response.text()) || "null") };
  }
  async function json(line: string, body?: unknown) {
    const answer = await send(line, body);
    if (answer.status >= 300)
      throw new Error(`${line} answered ${JSON.stringify(answer)}`, { cause: faults });
    return answer.body;
  }
  /** Starts a run, has each of its trials end so, and resolves to its id. */
  async function finish(
    line: string,
    body: object,
    status: "passed" | "failed" = "passed",
    words: string = status,
  ) {
    const cause = { signature: words, title: words, ...(status === "failed" && { judged: true as const }) };
    agent.play = async () => ended(status, { reason: words, cause, turns: [{ role: "agent", text: words }] });
    return (await runner.finished((await json(line, body)).id)).id;
  }
  return { directory, services, secrets, runner, agent, faults, send, json, finish };
}

export const upload = (plan: Plan = askingPlan(2, 3)) => ({ plan, agent: { id: "agent", name: "agent" } });
