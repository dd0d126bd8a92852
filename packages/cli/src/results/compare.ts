import { compareRuns } from "#core/comparisons/compare-runs";
import { verdictOfChange } from "#core/comparisons/comparison";
import { comparisonMarkdown } from "#formats/reports/comparison-markdown";
import { exitCodes } from "../exit-codes";
import { asJson, prepareOutputs } from "../output/outputs";
import { comparisonLines } from "../terminal/comparison";
import type { DataFlags } from "./data-directory";
import { readComparable } from "./read-comparable";

type CompareFlags = DataFlags & { json?: string; markdown?: string; all?: boolean };

/** Resolves to the exit code. */
export async function compare(before: string, after: string, flags: CompareFlags): Promise<number> {
  const outputs = prepareOutputs({ json: flags.json, markdown: flags.markdown }, [before, after]);
  const comparison = compareRuns(await readComparable(before, flags), await readComparable(after, flags));
  await outputs.emit(comparisonLines(comparison, flags.all), {
    json: asJson(comparison),
    markdown: () => comparisonMarkdown(comparison),
  });
  return exitCodes[verdictOfChange[comparison.verdict]];
}
