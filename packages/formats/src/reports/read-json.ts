import * as z from "zod";
import { countsSchema, REPORT_FORMAT } from "#core/comparisons/comparable";
import type { Comparison } from "#core/comparisons/comparison";
import { isObject } from "#core/data/json";
import type { Report, TestCluster, TestReport, TrialSummary } from "#core/results/report";
import { stoppingRuleSchema } from "#core/runs/stopping";
import { parseTrialId } from "#core/runs/trial-id";
import type { Results } from "./results";

// What every format reads is checked. The rest of a report is passed on as it was written.

const verdict = z.enum(["passed", "failed", "inconclusive"]);
const status = z.enum(["passed", "failed", "errored", "skipped"]);
const tokens = z.object({ calls: z.number(), input: z.number(), output: z.number() });
const cluster = { id: z.string(), title: z.string(), status };

const testClusterSchema = z
  .object({ ...cluster, reason: z.string(), trial_ids: z.array(z.string()) })
  .transform(
    ({ trial_ids, ...rest }): TestCluster => ({
      ...rest,
      repetitions: trial_ids.flatMap((id) => parseTrialId(id)?.repetition ?? []),
    }),
  );

const testSchema = z.looseObject({
  id: z.string(),
  fingerprint: z.string(),
  name: z.string(),
  folder: z.array(z.string()),
  type: z.enum(["llm", "tool", "simulation"]),
  verdict,
  min_pass_rate: z.number(),
  ...countsSchema.shape,
  pass_rate: z.number().nullable(),
  interval: z.tuple([z.number(), z.number()]).nullable(),
  badge: z.enum(["green", "amber", "red"]).nullable(),
  outcomes: z.string(),
  judged: z.boolean(),
  simulated: z.boolean(),
  follow_up: countsSchema
    .extend({ result: z.enum(["confirmed", "cleared", "undecided"]), outcomes: z.string() })
    .optional(),
  clusters: z.array(testClusterSchema),
}) satisfies z.ZodType<TestReport>;

const trialSchema = z.looseObject({
  id: z.string(),
  test: z.string(),
  test_id: z.string(),
  repetition: z.int(),
  status,
  reason: z.string(),
}) satisfies z.ZodType<TrialSummary>;

const reportSchema = z.looseObject({
  format: z.literal(REPORT_FORMAT),
  run_id: z.string(),
  verdict,
  comparison: z.custom<Comparison>(isObject).optional(),
  started_at: z.string(),
  finished_at: z.string(),
  totals: countsSchema,
  pass_k: z.array(z.number()),
  tokens: z.object({ agent: tokens, simulator: tokens, judge: tokens }),
  latency_ms: z.object({ median: z.number(), p95: z.number() }).nullable(),
  retries: z.int(),
  unmocked_calls: z.int(),
  out_of_turns: z.int(),
  settings: z.looseObject({
    agent: z.custom<Report["settings"]["agent"]>(isObject),
    allow_real_tools: z.boolean(),
    stopping: stoppingRuleSchema,
  }),
  notes: z.array(z.string()),
  clusters: z.array(z.looseObject({ ...cluster, trials: z.int(), tests: z.int() })),
  tests: z.array(testSchema),
  trials: z.array(trialSchema),
  follow_up_trials: z.array(trialSchema).default([]),
}) satisfies z.ZodType<Report>;

/** Reads what `writeJson` wrote. The file holds no transcripts. */
export const jsonReportSchema = reportSchema.transform(
  ({ trials, follow_up_trials, ...report }): Results => ({
    report,
    async *trials(which) {
      yield* which?.followUp ? follow_up_trials : trials;
    },
    transcript: async () => undefined,
  }),
);
