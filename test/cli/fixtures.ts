import { onTestFinished } from "vitest";
import type { Report, TestReport, TrialSummary } from "#core/results/report";
import { type Files, type Workspace, workspace } from "#test/rehearse";
import { type StandInScript, startStandInModel } from "#test/stand-in-model";
import { startStandInServer } from "#test/stand-in-server";

export interface JsonReport extends Omit<Report, "tests"> {
  tests: (Omit<TestReport, "clusters"> & {
    clusters: { id: string; title: string; status: string; trial_ids: string[] }[];
  })[];
  trials: TrialSummary[];
}

export const agent = {
  name: "support",
  type: "openai",
  model: "agent-model",
  prompt: "You help with orders.",
};
export const judge = { model: "judge-model" };

export const lookupTool = {
  type: "function",
  function: {
    name: "lookup_order",
    parameters: { type: "object", properties: { order_id: { type: "string" } } },
  },
};

/** The user says the test's name, so that a stand-in can tell tests apart. Its default reply passes. */
export function helpTest(name: string, more: object = {}) {
  return { name, chat_history: [{ user: name }], checks: [{ says: "help" }], ...more };
}

export const patiently = { timeout: 60_000 };

/** A workspace whose default endpoint is a stand-in model. */
export async function project(files: Files, script: StandInScript = {}) {
  const model = await startStandInModel(script);
  onTestFinished(model.close);
  return { model, ...workspace(files, { OPENAI_BASE_URL: model.url }) };
}

export async function server(answer: Parameters<typeof startStandInServer>[0]) {
  const started = await startStandInServer(answer);
  onTestFinished(started.close);
  return started;
}

export async function runForReport(
  { rehearse, read }: Workspace,
  args: string[] = [],
  environment?: Parameters<Workspace["rehearse"]>[1],
) {
  const exit = await rehearse(["run", ...args, "--json", "out/report.json"], environment);
  if (exit.code === 2) throw new Error(`The run was refused: ${exit.stderr}`);
  const report: JsonReport = JSON.parse(read("out/report.json"));
  return { ...exit, report };
}
