import * as z from "zod";
import { labelledCases, labelledReplySchema } from "#formats/call-logs/labelled-cases";
import type { Context } from "../context";
import { invalid } from "../refusal";
import { completeCalibration, draftCalibration } from "../results/calibration";
import type { Prepared } from "../runs/start-once";
import { runTestsSchema } from "../schemas/runs";
import { idSchema } from "../schemas/shared";
import { serverJudge } from "./stored-agent";
import { prepareRun } from "./stored-run";

export const calibrationRequestSchema = z.strictObject({
  judge_model: runTestsSchema.shape.judge_model.describe("By default, the server's judge"),
  examples: runTestsSchema
    .pick({ tests: true })
    .extend({ agent_id: idSchema })
    .optional()
    .describe("Grade these tests' own examples, with this agent's variables"),
  marks: z.boolean().optional().describe("Grade the marked trials"),
  labels: z.array(labelledReplySchema).max(20_000).optional(),
});

/** A calibration of the server's judge, on what the server stores and the labels that were sent. */
export async function prepareServerCalibration(
  context: Context,
  request: z.infer<typeof calibrationRequestSchema>,
  id: string,
): Promise<Prepared> {
  const { services } = context;
  const examplesOf = request.examples && (await prepareRun(context, request.examples, id)).plan;
  const labelled = (request.labels ?? []).flatMap((item, index) => {
    const read = labelledCases(item, `item ${index + 1}`);
    if ("cases" in read) return read.cases;
    throw invalid(read.problems.map((problem) => ({ ...problem, path: ["labels", index, ...problem.path] })));
  });
  const judge = serverJudge(context, request.judge_model, examplesOf);
  const draft = draftCalibration({ labelled, examplesOf }, judge, services.now());
  return completeCalibration(draft, request.marks ? services : undefined);
}
