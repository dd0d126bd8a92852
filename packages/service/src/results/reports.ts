import * as z from "zod";
import { type ReportFormat, reportFormats } from "#formats/reports/report-formats";
import type { Store } from "#pipeline/ports";
import type { Run } from "#pipeline/runs";
import type { Context } from "../context";
import { flagSchema, type Paging, pageOfList, pagingFields } from "../paging";
import { refusal } from "../refusal";
import { finishedReport, finishedResults } from "../runs/find-run";

const formats = new Map<string, ReportFormat>(Object.entries(reportFormats));
export const formatNames = [...formats.keys()].join(", ");

/** A report or a comparison, with one page of its tests. */
export async function withPageOfTests<Whole extends { tests: unknown[] }>(whole: Whole, paging: Paging) {
  const { tests, ...beside } = whole;
  const { items, ...page } = await pageOfList(tests, paging, (test) => test, beside);
  return { ...whole, tests: items as Whole["tests"], ...page };
}

export const reportQuerySchema = z.object({
  ...pagingFields(10_000),
  compared_tests: flagSchema
    .optional()
    .describe("False leaves the comparison's tests to GET /v1/runs/{id}/comparison, which pages them"),
});

export async function pageReport(store: Store, run: Run, query: z.infer<typeof reportQuerySchema>) {
  const report = await finishedReport(store, run);
  const { comparison } = report;
  const isShortened = comparison && query.compared_tests === false;
  return withPageOfTests(
    isShortened ? { ...report, comparison: { ...comparison, tests: [] } } : report,
    query,
  );
}

export async function pageComparison(store: Store, run: Run, paging: Paging) {
  const { comparison } = await finishedReport(store, run);
  if (!comparison) throw refusal("not_found", "no_baseline", `${run.id} was compared with no baseline.`);
  return withPageOfTests(comparison, paging);
}

/** The text is made as it is read. */
export async function reportFile({ services, readAsset }: Context, run: Run, formatName: string) {
  const format = formats.get(formatName);
  if (!format) throw refusal("not_found", "unknown_format", `The formats are ${formatNames}.`);
  async function readViewer(file: string): Promise<string> {
    if (readAsset) return new TextDecoder().decode(await readAsset(file));
    throw refusal("not_found", "asset_not_found", "This server has no dashboard to put in a report.");
  }
  const text = format.write(await finishedResults(services, run), readViewer);
  return { name: `${run.id}.${format.extension}`, mediaType: format.mediaType, text };
}
