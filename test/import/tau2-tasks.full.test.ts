import { describe, expect, it } from "vitest";
import * as z from "zod";
import { workspace } from "#test/rehearse";
import type { StandInScript } from "#test/stand-in-model";
import { datasetPath, datasets, readRows } from "../datasets/dataset";
import { standIn, statusesIn } from "./fixtures";

const taskSchema = z.object({
  id: z.coerce.string(),
  domain: z.string(),
  scenario: z.record(z.string(), z.string().nullable()),
  expected_actions: z.array(
    z.object({
      name: z.string(),
      arguments: z.record(z.string(), z.unknown()),
      compare_args: z.array(z.string()).nullish(),
    }),
  ),
  expected_outputs: z.array(z.string()),
  criteria: z.array(z.string()),
});
type Task = z.infer<typeof taskSchema>;

const nameOf = (task: Task) => `${task.domain} ${task.id}`;
const changesData = (tool: string) => /^(book|cancel|update|send|exchange|modify|return)/.test(tool);

function callOf({ name, arguments: given, compare_args: compared }: Task["expected_actions"][number]) {
  return {
    name,
    with: Object.fromEntries(Object.entries(given).filter(([key]) => compared?.includes(key) ?? true)),
  };
}

function simulationOf(task: Task, tools: string[]) {
  const { domain: _domain, ...scenario } = task.scenario;
  const changes = task.expected_actions.filter(({ name }) => changesData(name));
  return {
    name: nameOf(task),
    type: "simulation",
    environment: task.domain,
    dynamic_variables: { task: nameOf(task) },
    simulation_scenario: Object.entries(scenario)
      .flatMap(([part, text]) => (text ? `${part}: ${text}` : []))
      .join("\n"),
    success_conditions: task.criteria,
    mocks: Object.fromEntries(tools.map((tool) => [tool, { result: "Done." }])),
    checks: [
      { calls: changes.map(callOf), among: tools.filter(changesData) },
      ...task.expected_outputs.map((says) => ({ says })),
    ],
  };
}

describe.skipIf(!datasets)("tau2-tasks", () => {
  it("converts to 109 simulations that validate, pass when the expected actions are taken, and fail when none is", async () => {
    const tasks = readRows(datasetPath("tau2-tasks", "tasks.jsonl"), taskSchema);
    // The data has no tool schemas, so the tools take any arguments.
    const tools = [...new Set(tasks.flatMap((task) => task.expected_actions.map(({ name }) => name)))];
    const policy = (domain: string) => [
      domain,
      { prompt_file: datasetPath("tau2-tasks", `${domain}-policy.md`) },
    ];
    const { rehearse, read } = workspace({
      "rehearse.yaml": {
        agent: {
          type: "openai",
          model: "stand-in",
          first_message: "{{task}}",
          tools: tools.map((name) => ({
            type: "function",
            function: { name, parameters: { type: "object" } },
          })),
          environments: Object.fromEntries(["airline", "retail"].map(policy)),
        },
        judge: { model: "stand-in" },
        tests: tasks.map((task) => simulationOf(task, tools)),
      },
    });
    expect(await rehearse(["validate"])).toMatchObject({
      stderr: "",
      stdout: expect.stringContaining("109 tests"),
    });

    async function statusesWith(agent: StandInScript["agent"]) {
      await rehearse(["run", "--json", "report.json"], (await standIn({ agent })).environment);
      return statusesIn(read("report.json"));
    }
    const expert: StandInScript["agent"] = ({ body: { messages } }) => {
      const task = tasks.find((one) => messages.some(({ content }) => content === nameOf(one)));
      const hasActed = messages.at(-1)?.role === "tool" || task?.expected_actions.length === 0;
      return hasActed ? `Done. ${task?.expected_outputs.join(" ")}` : { calls: task?.expected_actions };
    };
    expect(await statusesWith(expert)).toEqual({ passed: 109 });
    const demanding = tasks.filter(
      (task) =>
        task.expected_outputs.length > 0 || task.expected_actions.some(({ name }) => changesData(name)),
    );
    expect(await statusesWith(() => "No.")).toEqual({
      failed: demanding.length,
      passed: 109 - demanding.length,
    });
  });
});
