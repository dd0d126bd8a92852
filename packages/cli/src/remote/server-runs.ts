import { type TrialKey, trialId } from "#core/runs/trial-id";
import type { Results } from "#formats/reports/results";
import { Refusal } from "#service/refusal";
import type { Mark, MarkPage } from "#service/results/marks";
import type { TestHistory } from "#service/results/test-history";
import type { WholeTrial } from "#service/results/trials";
import type { ReportPage, RunPage, TrialPage } from "#service/schemas/runs";
import { pagesOf, type StoredRuns } from "../results/stored-runs";
import { ServerClient } from "./server-client";

/** The server cuts a page short when it would be too large. */
const PAGE_SIZE = 5000;
/** Somebody is waiting, and nothing is lost by asking again later. */
const OUTAGE_MS = 10_000;

type Query = Record<string, string | number | boolean | undefined>;
type HistoryPage = { tests: TestHistory[]; next_cursor: string | null };

const runPath = (id: string) => `/v1/runs/${encodeURIComponent(id)}`;
const trialPath = (key: TrialKey) => `/v1/trials/${trialId(key)}`;

function pageReader<Page>(client: ServerClient, path: string, query: Query = {}) {
  return (cursor?: string) => {
    const given = Object.entries({ page_size: PAGE_SIZE, ...query, cursor }).flatMap(
      ([name, value]): [string, string][] => (value === undefined ? [] : [[name, String(value)]]),
    );
    return client.ask<Page>("GET", `${path}?${new URLSearchParams(given)}`);
  };
}

/** A finished run on a server, as the summary and the report formats read it. */
export async function remoteResults(client: ServerClient, id: string): Promise<Results> {
  const readReport = pageReader<ReportPage>(client, `${runPath(id)}/report`);
  const { has_more: _, next_cursor: next, ...report } = await readReport();
  for await (const page of pagesOf(readReport, next)) report.tests.push(...page.tests);
  return {
    report,
    async *trials(which) {
      const read = pageReader<TrialPage>(client, `${runPath(id)}/trials`, { follow_up: which?.followUp });
      for await (const page of pagesOf(read)) yield* page.trials;
    },
    async transcript(key) {
      try {
        return (await client.ask<WholeTrial>("GET", trialPath(key))).transcript;
      } catch (error) {
        // One transcript that no answer can hold must not cost the run its summary and reports.
        if (error instanceof Refusal && error.code === "response_too_large") return undefined;
        throw error;
      }
    },
  };
}

export function serverRuns(server: string): StoredRuns {
  const client = new ServerClient(server, OUTAGE_MS);
  return {
    command: (...words) => client.command(...words),
    async *list(page_size) {
      const query = { page_size, include_resubmissions: true };
      for await (const page of pagesOf(pageReader<RunPage>(client, "/v1/convai/test-invocations", query))) {
        yield* page.results;
      }
    },
    find: (id) => client.ask("GET", runPath(id)),
    results: (id) => remoteResults(client, id),
    trial: (key) => client.ask("GET", trialPath(key)),
    async histories({ length: runs, search }) {
      const pages = pagesOf(pageReader<HistoryPage>(client, "/v1/history/tests", { runs, search }));
      // A run that finishes between two pages may move a test onto both.
      const byId = new Map<string, TestHistory>();
      for await (const { tests } of pages) for (const test of tests) byId.set(test.id, test);
      return [...byId.values()];
    },
    async *marks() {
      for await (const page of pagesOf(pageReader<MarkPage>(client, "/v1/marks"))) yield* page.marks;
    },
    mark: async (key, body) =>
      (await client.ask<{ mark: Mark }>("PUT", `${trialPath(key)}/mark`, { body })).mark,
    unmark: (key) => client.ask("DELETE", `${trialPath(key)}/mark`),
    pin: (key, { keepPersonalData, ...request }) =>
      client.ask("POST", `${trialPath(key)}/pin`, {
        body: { ...request, keep_personal_data: keepPersonalData },
      }),
    prune: (body) => client.ask("POST", "/v1/runs/prune", { body }),
    close: () => client.close(),
  };
}
