import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { requireFullSuite } from "#test/full-suite";
import { type Files, workspace } from "#test/rehearse";

requireFullSuite("public data");

/** The directory of public data sets. Without it, the tests that need them are skipped. */
export const datasets = process.env.REHEARSE_DATASETS;

export const datasetPath = (...parts: string[]) => join(datasets ?? "", ...parts);

export function readRows<Row>(path: string, schema: z.ZodType<Row>): Row[] {
  const lines = readFileSync(path, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => schema.parse(JSON.parse(line)));
}

const reportSchema = z.object({
  trials: z.array(z.object({ test: z.string(), repetition: z.int(), status: z.enum(["passed", "failed"]) })),
});

export interface Labelled {
  test: string;
  passed: boolean;
}

/**
 * Runs a suite of recordings through the built CLI, and counts the verdicts that agree with their labels.
 * `labels` are in the order of the recordings, which is the order of each test's trials.
 */
export async function measureAgreement(name: string, files: Files, labels: Labelled[]): Promise<number> {
  const { rehearse, read } = workspace(files);
  const { code, stderr } = await rehearse(["run", "rehearse.json", "--json", "report.json"]);
  if (code !== 0 && code !== 1) throw new Error(`rehearse exited with ${code}:\n${stderr}`);

  const { trials } = reportSchema.parse(JSON.parse(read("report.json")));
  if (trials.length !== labels.length)
    throw new Error(`${trials.length} trials for ${labels.length} recordings`);
  const agreeing = trials.filter(({ test, repetition, status }) => {
    const label = labels.filter((one) => one.test === test)[repetition];
    return label?.passed === (status === "passed");
  });
  console.log(`${name}: ${agreeing.length} of ${labels.length} verdicts agree with the published ones`);
  return agreeing.length;
}
