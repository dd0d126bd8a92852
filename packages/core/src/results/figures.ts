import * as z from "zod";

// The schemas that trials, reports and comparisons share. Code that only needs their types imports no schema's file,
// which keeps zod out of the dashboard and the HTML report, and spares a command the time to build them.

export const verdictSchema = z.enum(["passed", "failed", "inconclusive"]);
export type Verdict = z.infer<typeof verdictSchema>;

const count = z.int();
export const countsSchema = z.object({ passed: count, failed: count, errored: count, skipped: count });
export type Counts = z.infer<typeof countsSchema>;

const tokensSchema = z
  .object({
    calls: z.number(),
    input: z.number(),
    output: z.number(),
    unreported: z
      .number()
      .optional()
      .describe("An estimate for the calls whose provider gave no count. Only a budget uses it"),
  })
  .meta({ id: "Tokens" });
export type Tokens = z.infer<typeof tokensSchema>;

export const usageSchema = z.object({ agent: tokensSchema, simulator: tokensSchema, judge: tokensSchema });
export type Usage = z.infer<typeof usageSchema>;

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
