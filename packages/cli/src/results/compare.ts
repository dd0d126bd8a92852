import { verdictOfChange } from "#core/comparisons/comparison";
import { comparisonMarkdown } from "#formats/reports/comparison-markdown";
import { compareSides } from "#service/results/compare";
import { exitCodes } from "../exit-codes";
import { asJson, prepareOutputs } from "../output/outputs";
import { comparisonLines } from "../terminal/comparison";
import { readReport } from "./read-comparable";
import type { StoreFlags } from "./with-runs";

type CompareFlags = StoreFlags & { json?: string; markdown?: string; all?: boolean };

/** Resolves to the exit code. */
export async function compare(before: string, after: string, flags: CompareFlags): Promise<number> {
  const outputs = prepareOutputs({ json: flags.json, markdown: flags.markdown }, [before, after]);
  const comparison = await compareSides((side) => readReport(side, flags), { before, after });
  await outputs.emit(comparisonLines(comparison, flags.all), {
    json: asJson(comparison),
    markdown: () => comparisonMarkdown(comparison),
  });
  return exitCodes[verdictOfChange[comparison.verdict]];
}
