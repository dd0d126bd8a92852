import { type Comparable, comparableSchema } from "#core/comparisons/comparable";
import type { Report } from "#core/results/report";
import { trialId } from "#core/runs/trial-id";
import type { Results } from "#formats/reports/results";
import type { ReportPage, TrialDetail, TrialPage } from "#service/schemas/runs";
import { ServerClient } from "./server-client";

/** The server cuts a page short when it would be too large. */
const PAGE_SIZE = 5000;

function readPage<Page>(client: ServerClient, path: string, cursor: string): Promise<Page> {
  const paging = new URLSearchParams({ page_size: String(PAGE_SIZE), cursor });
  return client.ask("GET", `${path}${path.includes("?") ? "&" : "?"}${paging}`);
}

async function* pagesOf<Page extends { next_cursor: string | null }>(
  client: ServerClient,
  path: string,
  from: string | null = "",
) {
  for (let cursor = from; cursor !== null; ) {
    const page: Page = await readPage(client, path, cursor);
    yield page;
    cursor = page.next_cursor;
  }
}

async function readReport(client: ServerClient, run: string): Promise<Report> {
  const path = `/v1/runs/${run}/report`;
  const { has_more: _, next_cursor: next, ...report } = await readPage<ReportPage>(client, path, "");
  for await (const page of pagesOf<ReportPage>(client, path, next)) report.tests.push(...page.tests);
  return report;
}

export async function readRemoteComparable(server: string, run: string): Promise<Comparable> {
  return comparableSchema.parse(await readReport(new ServerClient(server), run));
}

/** A finished run on a server, as the summary and the report formats read it. */
export async function remoteResults(client: ServerClient, run: string): Promise<Results> {
  return {
    report: await readReport(client, run),
    async *trials(which) {
      const path = `/v1/runs/${run}/trials${which?.followUp ? "?follow_up=true" : ""}`;
      for await (const page of pagesOf<TrialPage>(client, path)) yield* page.trials;
    },
    transcript: async (key) =>
      (await client.ask<TrialDetail>("GET", `/v1/trials/${trialId(key)}`)).transcript,
  };
}
