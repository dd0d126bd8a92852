import * as z from "zod";
import { explainIssues } from "#core/data/explain-issues";
import { passRateSchema } from "#core/tests/schema";
import { runSettingsSchema } from "#service/planning/written-schemas";
import { Refusal } from "#service/refusal";
import type { RunOptions } from "./public";

const text = z.string().min(1);

const fields = {
  suite: z.union([text, z.record(z.string(), z.unknown())]),
  agent: z.custom((value) => typeof value === "function", "it must be a function."),
  toolCalls: z.enum(["requested", "reported", "hidden"]),
  signal: z.unknown(),
  tests: z.array(text),
  filter: z.array(text),
  tag: z.array(text),
  repeat: runSettingsSchema.shape.repeat,
  minPassRate: passRateSchema,
  env: text,
  model: text,
  judgeModel: text,
  simulatorModel: text,
  agentUrl: text,
  allowRealTools: z.boolean(),
  maxTokens: z.int().min(1),
  baseline: text,
  gate: z.enum(["pass-rate", "regression"]),
  concurrency: z.int().min(1),
  dataDir: text,
  json: text,
  junit: text,
  markdown: text,
  html: text,
} satisfies Record<keyof RunOptions, z.ZodType>;

/** Types do not stop a rate of 80, or a caller in JavaScript. */
export function checkOptions(options: RunOptions): void {
  const problems = explainIssues(z.strictObject(fields).partial(), options);
  if (problems.length > 0) throw new Refusal(problems);
}
