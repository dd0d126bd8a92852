import * as z from "zod";

// What reports and comparisons have in common.

export const intervalSchema = z.tuple([z.number(), z.number()]);

export const rateFields = {
  pass_rate: z.number().nullable().describe("Null when no trial was graded"),
  interval: intervalSchema.nullable().describe("Wilson's 95% interval of the pass rate"),
};

export const latencySchema = z
  .object({ median: z.number(), p95: z.number() })
  .nullable()
  .describe("Of the agent's answers. Null when none was timed");

export const followUpResultSchema = z.enum(["confirmed", "cleared", "undecided"]);
export type FollowUpResult = z.infer<typeof followUpResultSchema>;
