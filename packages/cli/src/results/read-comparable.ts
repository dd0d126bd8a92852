import { existsSync } from "node:fs";
import type * as z from "zod";
import { type Comparable, comparableSchema, whyIncomparable } from "#core/comparisons/comparable";
import { explainIssues } from "#core/data/explain-issues";
import { loadReport } from "#pipeline/plans-and-reports";
import { Refusal } from "#service/refusal";
import { parseJsonText } from "../documents/read-document";
import { readText } from "../documents/read-text";
import type { DataFlags } from "./data-directory";
import { withRun } from "./find-run";

/** As much of a JSON report as the schema asks for. */
export function readReportFile<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> {
  const value = parseJsonText(readText(file), file);
  const read = schema.safeParse(value);
  if (read.success) return read.data;
  const [problem] = explainIssues(schema, value);
  throw new Refusal(`This is not a report that \`rehearse run --json\` wrote. ${problem?.message ?? ""}`, {
    file,
  });
}

async function readReport(subject: string, flags: DataFlags & { server?: string }): Promise<Comparable> {
  if (existsSync(subject)) return readReportFile(subject, comparableSchema);
  if (flags.server) {
    const { readRemoteComparable } = await import("../remote/remote-results");
    return readRemoteComparable(flags.server, subject);
  }
  if (!/^(run_\w+|latest)$/.test(subject)) return readReportFile(subject, comparableSchema);
  return withRun(subject, flags, async (store, run) => {
    const report = await loadReport(store.blobs, run);
    if (!report) throw new Refusal(`${run.id} has not finished, so it cannot be compared yet.`);
    return comparableSchema.parse(report);
  });
}

/** `subject` is a JSON report's path or a stored run's id. With a server, the id is one of that server's. */
export async function readComparable(
  subject: string,
  flags: DataFlags & { server?: string },
): Promise<Comparable> {
  const report = await readReport(subject, flags);
  const fault = whyIncomparable(report);
  if (fault) throw new Refusal(fault);
  return report;
}
