import { createHmac, randomUUID } from "node:crypto";
import { onTestFinished, vi } from "vitest";
import type { Client } from "#test/server";
import { type RawReply, type Received, startStandInServer } from "#test/stand-in-server";

export const eventually = <Value>(look: () => Value | Promise<Value>) =>
  vi.waitUntil(look, { timeout: 90_000, interval: 50 });

/** A loopback server that keeps what it is sent, for the current test. */
export async function listener(answer: (request: Received) => RawReply = () => ({})) {
  const received: Received[] = [];
  const server = await startStandInServer((request) => {
    received.push(request);
    return answer(request);
  });
  onTestFinished(server.close);
  return { url: server.url, host: new URL(server.url).host, received };
}

export const agentSaying = (message: string) => listener(() => ({ body: { message } }));

export const helpTest = {
  name: "offers help",
  chat_history: [{ role: "user", message: "Hi" }],
  checks: [{ says: "help" }],
};

/** Stores the agent with one attached test, which passes when it says "help". Resolves to its id. */
export async function storeAgent(server: Client, agent: object): Promise<string> {
  const test = await server.json("POST /v1/convai/agent-testing/create", helpTest);
  const platform_settings = { testing: { attached_tests: [{ test_id: test.id }] } };
  return (await server.json("POST /v1/convai/agents/create", { name: "support", agent, platform_settings }))
    .agent_id;
}

export async function startRun(server: Client, agentId: string, body = {}): Promise<string> {
  return (await server.json(`POST /v1/convai/agents/${agentId}/run-tests`, body)).id;
}

export async function reportOf(server: Client, run: string) {
  await eventually(async () => (await server.json(`GET /v1/runs/${run}/progress`)).state === "finished");
  return server.json(`GET /v1/runs/${run}/report`);
}

export async function countRuns(server: Client): Promise<number> {
  return (await server.json("GET /v1/convai/test-invocations")).results.length;
}

/** Computed from the specification, and not with the library that the server uses. */
export function standardSignature(secret: string, id: unknown, timestamp: unknown, body: string): string {
  const key = Buffer.from(secret.replace("whsec_", ""), "base64");
  return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;
}

export interface Hook {
  id: string;
  url: string;
  secret: string;
}

export function sendStandard(
  hook: Hook,
  payload: unknown,
  { id = `msg_${randomUUID()}`, at = Date.now() } = {},
) {
  const body = JSON.stringify(payload);
  const timestamp = String(Math.floor(at / 1000));
  const signature = standardSignature(hook.secret, id, timestamp, body);
  const headers = { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signature };
  return post(hook, headers, body);
}

export function sendFromGitHub(hook: Hook, event: string, payload: unknown, form = false) {
  const json = JSON.stringify(payload);
  const body = form ? String(new URLSearchParams({ payload: json })) : json;
  const headers = {
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${createHmac("sha256", hook.secret).update(body).digest("hex")}`,
  };
  return post(hook, headers, body);
}

async function post({ url }: Hook, headers: Record<string, string>, body: string) {
  const response = await fetch(url, { method: "POST", headers, body });
  return { status: response.status, ...JSON.parse(await response.text()) };
}

export const COMMIT = "4f2d1c0b9a8e7d6c5b4a39281706f5e4d3c2b1a0";

export function deploymentStatus(status: object = {}) {
  return {
    action: "created",
    deployment_status: { id: 11, state: "success", environment: "Preview", target_url: "", ...status },
    deployment: { id: 7, sha: COMMIT, ref: "fix-refunds", environment: "Preview" },
    repository: { full_name: "acme/shop" },
  };
}

/** Gives a server an http agent that passes, and a hook for it. */
export async function withHook<Server extends Client>(server: Server, rule: object = {}) {
  const agent = await agentSaying("I can help.");
  const agent_id = await storeAgent(server, { type: "http", url: `${agent.url}/chat` });
  const hook: Hook = await server.json("POST /v1/hooks", { name: "deploys", agent_id, ...rule });
  return { server, agent, agent_id, hook };
}
