import * as z from "zod";
import { updateRun } from "#pipeline/runs";
import { stopRun } from "#pipeline/stop-run";
import { flagSchema } from "#service/paging";
import { prepareRun } from "#service/planning/prepare-run";
import { prepareResubmission } from "#service/planning/resubmit";
import { childrenOf } from "#service/runs/children";
import { findRun } from "#service/runs/find-run";
import { readInvocation, startedInvocation } from "#service/runs/invocation";
import { runQuerySchema, searchRuns } from "#service/runs/list-runs";
import { startOnce } from "#service/runs/start-once";
import { summariseRun, summariseRuns, viewStartedRun } from "#service/runs/summarise";
import { invocationSchema } from "#service/schemas/invocations";
import {
  resubmitSchema,
  runNameSchema,
  runPageSchema,
  runSummarySchema,
  runTestsSchema,
} from "#service/schemas/runs";
import { idempotencyOf } from "../idempotency";
import { route } from "../route";

/** For callers that read trials in pages, and have no use for a list of them all. */
const briefQuery = z.object({
  summary_only: flagSchema.optional().describe("Answer with the summary, which leaves out test_runs"),
});
const eitherView = z.union([invocationSchema, runSummarySchema]);

export const invocationRoutes = [
  route(
    "POST /v1/convai/agents/{id}/run-tests",
    {
      summary: "Start a run of stored tests. Honours Idempotency-Key",
      query: briefQuery,
      body: runTestsSchema,
      response: eitherView,
    },
    async ({ context, params, query, body, http }) => {
      const launch = { ...body, agent_id: params.id };
      const run = await startOnce(context, idempotencyOf(http, body), (id) =>
        prepareRun(context, launch, id),
      );
      return query.summary_only ? viewStartedRun(run) : startedInvocation(context.services, run);
    },
  ),

  route(
    "GET /v1/convai/test-invocations",
    { summary: "List runs, newest first", query: runQuerySchema, response: runPageSchema },
    async ({ context: { services }, query }) => {
      const { items, ...page } = await searchRuns(services, query);
      return { results: await summariseRuns(services, items), ...page };
    },
  ),

  route(
    "GET /v1/convai/test-invocations/{id}",
    { summary: "Get a run with all its trials", query: briefQuery, response: eitherView },
    async ({ context: { services }, params, query }) =>
      (query.summary_only ? summariseRun : readInvocation)(services, await findRun(services, params.id)),
  ),

  route(
    "PATCH /v1/convai/test-invocations/{id}",
    {
      summary: "Rename a run. Null brings back its own title",
      query: briefQuery,
      body: z.object({ name: runNameSchema }),
      response: eitherView,
    },
    async ({ context: { services }, params, query, body: { name } }) => {
      const found = await findRun(services, params.id);
      const rename = (run: typeof found) =>
        name === undefined ? undefined : { ...run, name: name || undefined };
      const run = (await updateRun(services.table, found.id, rename)) ?? found;
      return (query.summary_only ? summariseRun : readInvocation)(services, run);
    },
  ),

  route(
    "POST /v1/convai/test-invocations/{id}/cancel",
    { summary: "Stop a run and its resubmissions", response: runSummarySchema },
    async ({ context: { services }, params }) => {
      const run = await findRun(services, params.id);
      const [children = []] = await childrenOf(services, [run]);
      const stop = { reason: "cancelled", message: "The run was cancelled." } as const;
      await Promise.all(
        [run, ...children.map((child) => child.run)].map(({ id }) => stopRun(services, id, stop)),
      );
      return summariseRun(services, await findRun(services, run.id));
    },
  ),

  route(
    "POST /v1/convai/test-invocations/{id}/resubmit",
    {
      summary: "Play some trials again in a child run, which is the answer. Honours Idempotency-Key",
      body: resubmitSchema,
      response: runSummarySchema,
    },
    async ({ context, params, body, http }) => {
      const parent = await findRun(context.services, params.id);
      const prepare = (id: string) => prepareResubmission(context, parent, body, id);
      return viewStartedRun(await startOnce(context, idempotencyOf(http, body), prepare));
    },
  ),
];
