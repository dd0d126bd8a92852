import * as z from "zod";
import { type Comparable, comparableSchema } from "#core/comparisons/comparable";
import { compareRuns } from "#core/comparisons/compare-runs";
import { newId } from "#pipeline/ids";
import type { Store } from "#pipeline/ports";
import { type Paging, pageOfList, pagingFields } from "#service/paging";
import { readComparable } from "#service/planning/baseline";
import { prepareRun } from "#service/planning/prepare-run";
import { startOnce } from "#service/runs/start-once";
import { viewStartedRun } from "#service/runs/summarise";
import { comparisonPageSchema } from "#service/schemas/findings";
import { agentChoiceSchema, runSummarySchema, runTestsSchema } from "#service/schemas/runs";
import { idSchema } from "#service/schemas/shared";
import { idempotencyOf } from "../idempotency";
import { route } from "../route";

const side = z.union([idSchema, comparableSchema]).describe("A run's id, or a JSON report");

const sideBySideSchema = runTestsSchema.omit({ name: true, baseline: true, gate: true }).extend({
  variants: z
    .array(agentChoiceSchema.extend({ name: z.string().min(1).max(200) }))
    .min(2)
    .max(8),
});

async function compare(store: Store, sides: Record<"before" | "after", string | Comparable>, paging: Paging) {
  const [before, after] = await Promise.all([
    readComparable(store, sides.before, "before"),
    readComparable(store, sides.after, "after"),
  ]);
  const { tests, ...comparison } = compareRuns(before, after);
  const { items, ...page } = await pageOfList(tests, paging, (test) => test, comparison);
  return { ...comparison, tests: items, ...page };
}

export const comparisonRoutes = [
  route(
    "GET /v1/compare",
    {
      summary: "Tell whether a run is worse than another, beyond chance",
      query: z.object({ before: idSchema, after: idSchema, ...pagingFields(10_000) }),
      response: comparisonPageSchema,
    },
    ({ context, query }) => compare(context.services, query, query),
  ),

  route(
    "POST /v1/compare",
    {
      summary: "Compare runs or JSON reports, such as a baseline that is kept elsewhere",
      access: "read",
      query: z.object(pagingFields(10_000)),
      body: z.object({ before: side, after: side }),
      response: comparisonPageSchema,
    },
    ({ context, query, body }) => compare(context.services, body, query),
  ),

  route(
    "POST /v1/agents/{id}/side-by-side",
    {
      summary: "Start one run for each variant of an agent, interleaved, to compare. Honours Idempotency-Key",
      body: sideBySideSchema,
      response: z.object({ runs: z.array(runSummarySchema) }),
    },
    async ({ context, params, body, http }) => {
      const { variants, ...shared } = body;
      const launches = variants.map((variant) => ({
        ...shared,
        ...variant,
        max_tokens: shared.max_tokens && Math.ceil(shared.max_tokens / variants.length),
        agent_id: params.id,
        purpose: "variant" as const,
      }));
      const idempotency = idempotencyOf(http, body);
      // A variant that cannot run refuses them all, before any has started.
      for (const launch of launches) await prepareRun(context, launch, newId("run"));
      const runs = launches.map((launch, index) => {
        const own = idempotency && { ...idempotency, key: `${index} of ${idempotency.key}` };
        return startOnce(context, own, (id) => prepareRun(context, launch, id));
      });
      return { runs: (await Promise.all(runs)).map(viewStartedRun) };
    },
  ),
];
