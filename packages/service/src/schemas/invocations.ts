import * as z from "zod";
import { wireTurnSchema } from "#core/conversations/wire-turns";
import { rateFields, verdictSchema } from "#core/results/figures";
import { trialStatusSchema } from "#core/results/trial-schema";
import { testSchema } from "#core/tests/schema";
import { runSummarySchema } from "./runs";

const wireStatusSchema = z.enum(["pending", "passed", "failed", "cancelled"]);
export type WireStatus = z.infer<typeof wireStatusSchema>;

const testRunSchema = z.object({
  test_run_id: z.string(),
  test_invocation_id: z.string(),
  agent_id: z.string(),
  test_id: z.string(),
  test_name: z.string(),
  status: wireStatusSchema,
  trial_status: trialStatusSchema.optional().describe("Tells an error from a failure"),
  trial_id: z.string().optional().describe("After a resubmission, the child run's trial that is shown here"),
  condition_result: z
    .object({
      result: z.enum(["success", "failure", "unknown"]),
      rationale: z.object({ summary: z.string(), messages: z.array(z.string()) }).optional(),
    })
    .optional(),
  agent_responses: z.array(wireTurnSchema).optional(),
  test_info: testSchema.omit({ name: true }).optional().describe("The test, without its id and name"),
  metadata: z
    .object({
      workspace_id: z.string(),
      test_name: z.string(),
      ran_by_user_email: z.string(),
      test_type: z.enum(["llm", "tool_call", "simulation"]),
    })
    .optional(),
  environment: z.string().optional(),
  branch_id: z.string().optional(),
  version_id: z.string().optional(),
  ran_against_draft: z.boolean().optional(),
  root_folder_id: z.string().optional(),
  root_folder_name: z.string().optional(),
  last_updated_at_unix: z.int().optional(),
});
export type TestRun = z.infer<typeof testRunSchema>;

const resultGroupSchema = z.object({
  test_id: z.string(),
  test_name: z.string(),
  buckets: z.array(
    z.object({
      test_run_ids: z.array(z.string()),
      title: z.string(),
      reason: z.string(),
      status: wireStatusSchema,
      cluster_id: z.string(),
    }),
  ),
  verdict: verdictSchema,
  ...rateFields,
});
export type ResultGroup = z.infer<typeof resultGroupSchema>;

export const invocationSchema = runSummarySchema
  .extend({
    created_at: z.int(),
    test_runs: z.array(testRunSchema),
    bucketing_status: z.enum(["pending", "completed"]).nullable(),
    result_groups: z.array(resultGroupSchema),
    transcripts_omitted: z.int().describe("Finished trials whose agent_responses did not fit"),
    notice: z.string().optional(),
  })
  .meta({ id: "Invocation" });
export type Invocation = z.infer<typeof invocationSchema>;
