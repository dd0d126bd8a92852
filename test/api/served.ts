import { onTestFinished, vi } from "vitest";
import type { LiveProgress } from "#service/schemas/runs";
import { startApp } from "#test/app";
import type { Environment } from "#test/rehearse";
import { type Client, startServer } from "#test/server";
import { type StandInScript, startStandInModel } from "#test/stand-in-model";

export const TESTS = "/v1/convai/agent-testing";
export const AGENTS = "/v1/convai/agents";
export const INVOCATIONS = "/v1/convai/test-invocations";

function withModel<Server>(start: (environment: Environment) => Promise<Server>) {
  return async (script: StandInScript = {}, environment: Environment = {}) => {
    const model = await startStandInModel(script);
    onTestFinished(model.close);
    return { server: await start({ OPENAI_BASE_URL: model.url, ...environment }), model };
  };
}

/** The app in this process, with a stand-in at its model endpoint. */
export const appWithModel = withModel(startApp);

/** The built server, likewise. */
export const serveWithModel = withModel((environment) => startServer({ environment }));

/** A test that the stand-in's usual answer passes, with no judge. */
export const helpful = (name: string, fields: object = {}) => ({
  name,
  chat_history: [{ role: "user", message: name }],
  checks: [{ says: "help" }],
  ...fields,
});

export async function addTest(server: Client, test: object): Promise<string> {
  return (await server.json(`POST ${TESTS}/create`, test)).id;
}

export async function addAgent(
  server: Client,
  agent: object = { type: "openai", model: "agent" },
): Promise<string> {
  return (await server.json(`POST ${AGENTS}/create`, { name: "Support", agent })).agent_id;
}

export function finished(server: Client, run: string): Promise<LiveProgress> {
  const poll = async () => {
    const progress: LiveProgress = await server.json(`GET /v1/runs/${run}/progress?outcomes=true`);
    return progress.state === "finished" && progress;
  };
  return vi.waitUntil(poll, { timeout: 120_000, interval: 50 });
}

/** Runs the whole library, unless `body` names tests, to the end. */
export async function runToEnd(server: Client, agent: string, body: object = {}) {
  const request = { tests: [{ test_id: "root" }], ...body };
  const { id }: { id: string } = await server.json(
    `POST ${AGENTS}/${agent}/run-tests?summary_only=true`,
    request,
  );
  return { id, ...(await finished(server, id)) };
}

/** Such as `422 name is missing.`, in the words that the official CLI would print. */
export async function refusalOf(answer: Promise<Response>): Promise<string> {
  const response = await answer;
  const { detail } = JSON.parse((await response.text()) || "{}");
  const message = Array.isArray(detail) ? detail.map(({ msg }) => msg).join(" ") : detail?.message;
  return `${response.status} ${message}`;
}
