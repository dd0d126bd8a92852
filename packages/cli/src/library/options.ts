import * as z from "zod";
import { explainIssues } from "#core/data/explain-issues";
import { Refusal } from "#service/refusal";
import { optionFlagsSchema } from "../run/flags";

const text = z.string().min(1);

/** The options that are plain data. The package's types are made from this. */
export const plainOptionsSchema = z
  .strictObject({
    toolCalls: z
      .enum(["requested", "reported", "hidden"])
      .describe("How the tool calls of `agent` are seen. Default: as the suite's agent says, or else hidden"),
    ...optionFlagsSchema.shape,
    tests: z.array(text),
    concurrency: z.int().min(1),
    dataDir: text,
    json: text,
    junit: text,
    markdown: text,
    html: text,
  })
  .partial()
  .describe("Apart from `toolCalls`, these are the flags of `rehearse run`");
export type PlainOptions = z.input<typeof plainOptionsSchema>;

const optionsSchema = plainOptionsSchema.extend({
  suite: z.union([text, z.record(z.string(), z.unknown())]).optional(),
  agent: z.custom((value) => typeof value === "function", "it must be a function.").optional(),
  signal: z.custom((value) => value instanceof AbortSignal, "it must be an AbortSignal.").optional(),
});

/** Types do not stop a rate of 80, or a caller in JavaScript. */
export function checkOptions(options: unknown): void {
  const problems = explainIssues(optionsSchema, options);
  if (problems.length > 0) throw new Refusal(problems);
}
