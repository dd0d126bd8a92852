import { setTimeout as sleep } from "node:timers/promises";
import type { Plan } from "#core/runs/plan";
import type { Test } from "#core/tests/schema";
import type { LiveProgress, ReportPage, RunSummary } from "#service/schemas/runs";
import { planOf } from "../scripted-engine";

/** A deployed stack, or `rehearse serve`. */
export interface Service {
  url: string;
  key: string;
}

/** Such as `call(service, "POST /v1/runs", body)`. Any status but a success throws. */
export async function call<Answer>({ url, key }: Service, line: string, body?: unknown): Promise<Answer> {
  const [method, path] = line.split(" ");
  const headers = { "xi-api-key": key, "content-type": "application/json" };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${line} answered ${response.status} ${text}`);
  return JSON.parse(text);
}

/** Each test asks its own name, and passes if the agent says yes. */
export function askingPlan(
  tests: number,
  repeat: number,
  changes: Partial<Plan> = {},
  fields: Partial<Test> = {},
): Plan {
  const plan = planOf(tests, repeat, changes);
  for (const { id, test } of plan.tests)
    Object.assign(test, { chat_history: [{ role: "user", message: id }] }, fields);
  return plan;
}

/** Resolves to the run's id. */
export async function startPlan(service: Service, plan: Plan): Promise<string> {
  const agent = { id: "agent", name: "agent" };
  return (await call<RunSummary>(service, "POST /v1/runs", { plan, agent })).id;
}

export const progressOf = (service: Service, run: string) =>
  call<LiveProgress>(service, `GET /v1/runs/${run}/progress`);

/** Waits for the run to finish. */
export async function reportOf(service: Service, run: string): Promise<ReportPage> {
  while ((await progressOf(service, run)).state !== "finished") await sleep(200);
  return call<ReportPage>(service, `GET /v1/runs/${run}/report`);
}
