import * as z from "zod";
import { explainIssues } from "#core/data/explain-issues";
import type { AgentFunction } from "#engine/agents/agent-function";
import { Refusal } from "#service/refusal";
import { optionFlagsSchema } from "../run/flags";

const text = z.string().min(1);

const optionsSchema = z
  .strictObject({
    /** A path, as `rehearse run` takes it, or what a suite file would hold. Default: the working directory. */
    suite: z.union([text, z.record(z.string(), z.unknown())]),
    /** Takes the place of the suite's agent, and keeps its name, tools, variables and first message. */
    agent: z.custom<AgentFunction>((value) => typeof value === "function", "it must be a function."),
    /** How that function's tool calls are seen. Default: as the suite's agent says, or else hidden. */
    toolCalls: z.enum(["requested", "reported", "hidden"]),
    /** Stops the run, which then rejects with the signal's reason. */
    signal: z.custom<AbortSignal>((value) => value instanceof AbortSignal, "it must be an AbortSignal."),
    ...optionFlagsSchema.shape,
    tests: z.array(text),
    concurrency: z.int().min(1),
    dataDir: text,
    json: text,
    junit: text,
    markdown: text,
    html: text,
  })
  .partial();

/** Those without a comment are the flags of `rehearse run`. */
export type RunOptions = z.infer<typeof optionsSchema>;

/** Types do not stop a rate of 80, or a caller in JavaScript. */
export function checkOptions(options: RunOptions): void {
  const problems = explainIssues(optionsSchema, options);
  if (problems.length > 0) throw new Refusal(problems);
}
