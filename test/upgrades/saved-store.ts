import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, vi } from "vitest";
import { createApp } from "#api/app";
import { isObject } from "#core/data/json";
import type { Services } from "#pipeline/ports";
import { SecretStore } from "#service/secrets/secret-store";
import { readServerSettings } from "#service/server/settings";
import { type Environment, workspace } from "#test/rehearse";
import { AGENT_TOKEN, ORIGIN, type Saved, SECRET_KEY } from "./scenario";

export const savedFile = (name: string) => readFileSync(new URL(`format-1/${name}`, import.meta.url));

/** The release also showed what `--resume` keeps of a command line. That was never documented, and is no longer shown. */
function withoutCommandLine(key: string, value: unknown): unknown {
  if (key !== "origin" || !isObject(value)) return value;
  const { flags: _flags, reports: _reports, baseline_file: _file, ...shown } = value;
  return shown;
}

export const saved: Saved = JSON.parse(
  gunzipSync(savedFile("answers.json.gz")).toString(),
  withoutCommandLine,
);

/** The project as commit d1180bb left it. */
export function savedProject(environment: Environment = {}) {
  const files = {
    ".rehearse/rehearse.db": gunzipSync(savedFile("rehearse.db.gz")),
    "rehearse.yaml": savedFile("rehearse.yaml"),
    "report.json": savedFile("report.json"),
  };
  return workspace(files, { REHEARSE_SECRET_KEY: SECRET_KEY, ...environment });
}

/** The API on those ports, on the day when the store was saved. */
export function openSaved(services: Services) {
  vi.useFakeTimers({ now: saved.made_at, toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const settings = readServerSettings({
    OPENAI_BASE_URL: "http://127.0.0.1:9/v1",
    REHEARSE_SECRET_KEY: SECRET_KEY,
    REHEARSE_PUBLIC_URL: ORIGIN,
    REHEARSE_JUDGE_MODEL: "judge",
    REHEARSE_SIMULATOR_MODEL: "simulator",
  });
  const secrets = new SecretStore(services.table, SECRET_KEY);
  const app = createApp({ services, settings, secrets, reportFault: console.error });
  const request = (
    path: string,
    key: string,
    init: { method?: string; body?: string; headers?: object } = {},
  ) => app.request(ORIGIN + path, { ...init, headers: { "xi-api-key": key, ...init.headers } });
  return { request, secrets };
}

/** A JUnit file without its prose. */
const junitCases = (xml: string) => xml.match(/<test[^>]*>|<failure|<error/g);

/** Today's answers may have more fields than the release's, and must have each of those with the same value. */
export async function expectWhole(services: Services): Promise<void> {
  const { request, secrets } = openSaved(services);
  for (const [path, expected] of Object.entries(saved.answers)) {
    const text = await (await request(path, saved.keys.write)).text();
    if (typeof expected === "string") expect.soft(junitCases(text), path).toEqual(junitCases(expected));
    else expect.soft({ answer: JSON.parse(text) }, path).toMatchObject({ answer: expected });
  }

  expect((await request("/v1/convai/agents", saved.keys.read)).status).toBe(200);
  expect((await request("/v1/hooks/any", saved.keys.read, { method: "DELETE" })).status).toBe(403);
  expect(await secrets.reveal("agent_token", new URL("http://127.0.0.1"))).toBe(AGENT_TOKEN);

  const { path, key, body } = saved.repeatable;
  const repeat = { method: "POST", body: JSON.stringify(body), headers: { "idempotency-key": key } };
  expect(await (await request(path, saved.keys.write, repeat)).json()).toMatchObject({
    id: saved.runs.served,
  });

  const { id, secret, event, run } = saved.hook;
  const headers = {
    "webhook-id": event.id,
    "webhook-timestamp": String(Math.floor(Date.now() / 1000)),
    "webhook-signature": new Webhook(secret).sign(event.id, new Date(), event.body),
  };
  const redelivered = await request(`/v1/hooks/${id}/events`, "", {
    method: "POST",
    body: event.body,
    headers,
  });
  expect(await redelivered.json()).toMatchObject({ run_id: run, verdict: "passed" });
}
