import { compareRuns } from "#core/compare/compare-runs";
import { verdictOfChange } from "#core/compare/comparison";
import { comparisonMarkdown } from "#core/formats/comparison-markdown";
import type { DataFlags } from "./data-directory";
import { exitCodes } from "./exit-codes";
import { asJson, prepareOutputs } from "./outputs";
import { readComparable } from "./read-comparable";
import { comparisonLines } from "./terminal/comparison";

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
