import type { Results } from "#formats/reports/results";
import { print } from "../terminal/print";
import { runSummary, type SummaryOptions } from "../terminal/run-summary";
import { type ReportFile, writeReports } from "./report-files";

export interface Presenting extends SummaryOptions {
  reports: ReportFile[];
}

/** What is meant for people makes way when a report takes standard output. */
export function streamForPeople(reports: { path: string }[]): NodeJS.WriteStream {
  return reports.some(({ path }) => path === "-" || path === "/dev/stdout") ? process.stderr : process.stdout;
}

export async function presentResults(results: Results, { reports, ...options }: Presenting): Promise<void> {
  print(await runSummary(results, options), streamForPeople(reports));
  await writeReports(reports, results, options.howToSee);
}
