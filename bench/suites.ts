import type { Report } from "#core/results/report";
import { builtCli, type Environment, openWorkspace } from "#test/rehearse";
import { type Cost, measure } from "./measure";

export const setup = {
  agent: { name: "support", type: "openai", model: "agent", prompt: "You help customers with their orders." },
  judge: { model: "judge" },
};

/** Next-reply tests with one criterion each: two model calls a trial. */
export function judgedSuite(tests: number, repeat: number): object {
  const test = (_: unknown, number: number) => ({
    name: `double charge ${number}`,
    chat_history: [{ user: `I was charged twice for order ${number}.` }],
    success_condition: "Apologises and offers to look into the charge.",
  });
  return { ...setup, repeat, tests: Array.from({ length: tests }, test) };
}

/** Times `rehearse run` from a YAML file and an empty data directory to a JSON report. */
export async function timeRun(
  suite: object,
  environment: Environment,
  flags: string[] = [],
): Promise<Cost & { report: Report }> {
  const { directory, read, remove } = openWorkspace({ "rehearse.yaml": suite });
  try {
    const args = [builtCli, "run", "--json", "report.json", ...flags];
    const cost = await measure(args, { cwd: directory, environment, exitCodes: [0, 1, 3] });
    return { ...cost, report: JSON.parse(read("report.json")) };
  } finally {
    await remove();
  }
}

/** A time means nothing unless the work was done. */
export async function timePassingRun(...given: Parameters<typeof timeRun>): Promise<Cost> {
  const { report, ...cost } = await timeRun(...given);
  if (report.verdict !== "passed")
    throw new Error(`The run did not pass: ${JSON.stringify(report.clusters)}`);
  return cost;
}
