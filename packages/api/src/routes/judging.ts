import * as z from "zod";
import type { ModelSettings } from "#core/agents/model-settings";
import { type Case, exampleCases, planCalibration } from "#core/calibration/cases";
import type { Plan, Setup } from "#core/runs/plan";
import { planRejudging } from "#core/runs/rejudge";
import { labelledCases, labelledReplySchema } from "#formats/call-logs/labelled-cases";
import { loadPlan } from "#pipeline/plans-and-reports";
import type { Context } from "#service/context";
import { holdToRules, prepareRun } from "#service/planning/prepare-run";
import { gatherTests } from "#service/planning/stored-tests";
import { invalid, invalidField } from "#service/refusal";
import { markedCases } from "#service/results/marks";
import { findRun, finishedReport } from "#service/runs/find-run";
import { type Prepared, startOnce } from "#service/runs/start-once";
import { viewStartedRun } from "#service/runs/summarise";
import { runSummarySchema, runTestsSchema } from "#service/schemas/runs";
import { idSchema } from "#service/schemas/shared";
import { idempotencyOf } from "../idempotency";
import { route } from "../route";

const judgeModel = z.string().min(1).max(200).optional().describe("By default, the server's judge");

const calibrationSchema = z.object({
  judge_model: judgeModel,
  examples: runTestsSchema
    .pick({ tests: true })
    .extend({ agent_id: idSchema })
    .optional()
    .describe("Grade these tests' own examples, with this agent's variables"),
  marks: z.boolean().optional().describe("Grade the marked trials"),
  labels: z.array(labelledReplySchema).max(20_000).optional(),
});

function judgeOf(
  { settings }: Context,
  model: string | undefined,
  earlier?: Setup,
): ModelSettings | undefined {
  if (model) return { ...settings.judge, model };
  return settings.judge ?? earlier?.judge ?? settings.simulator;
}

async function prepareCalibration(
  context: Context,
  body: z.infer<typeof calibrationSchema>,
  id: string,
): Promise<Prepared> {
  const { services } = context;
  const suite = body.examples && (await prepareRun(context, body.examples, id)).plan;
  const sound = suite?.tests.filter(({ problem }) => problem === undefined) ?? [];
  const labelled = (body.labels ?? []).flatMap((item, index): Case[] => {
    const read = labelledCases(item, `item ${index + 1}`);
    if ("cases" in read) return read.cases;
    throw invalid(read.problems.map(({ path, message }) => ({ path: ["labels", index, ...path], message })));
  });
  const cases = [
    ...labelled,
    ...(suite ? sound.flatMap((planned) => exampleCases(planned, suite, services.now())) : []),
    ...(body.marks ? await markedCases(services) : []),
  ];
  if (cases.length === 0)
    throw invalid([{ path: [], message: "examples, marks and labels hold nothing to calibrate on." }]);
  const judge = judgeOf(context, body.judge_model, suite);
  if (!judge) throw invalidField("judge_model", "judge_model is missing, and the server has no judge.");
  return {
    plan: planCalibration(cases, judge),
    agent: { id: "calibration", name: "calibration" },
    origin: {},
  };
}

/** Each test as it is stored today or, if it is not in the library, as it was. */
async function todaysTests(context: Context, { tests }: Plan): Promise<Plan["tests"]> {
  const gathered = await gatherTests(
    context,
    tests.map(({ id }) => ({ test_id: id })),
    true,
  );
  const stored = new Map(gathered.tests.filter(({ problem }) => !problem).map(({ id, test }) => [id, test]));
  return tests.map(({ regrades, ...planned }) => ({
    ...planned,
    test: stored.get(planned.id) ?? planned.test,
  }));
}

async function prepareRejudging(context: Context, id: string, model: string | undefined): Promise<Prepared> {
  const { services } = context;
  const run = await findRun(services, id);
  const [report, earlier] = await Promise.all([finishedReport(services, run), loadPlan(services.blobs, id)]);
  const today = {
    ...earlier,
    tests: await todaysTests(context, earlier),
    judge: judgeOf(context, model, earlier),
  };
  const plan = planRejudging(earlier, report, today);
  if (plan.tests.length === 0) throw invalid([{ path: [], message: plan.notes.join(" ") }]);
  return {
    plan: { ...plan, tests: holdToRules(plan, plan.tests) },
    agent: run.agent,
    name: "graded again",
    origin: {},
  };
}

export const judgingRoutes = [
  route(
    "POST /v1/calibrations",
    {
      summary:
        "Start a run that holds the judge against known verdicts. Its report has the figures, as `calibration`",
      body: calibrationSchema,
      response: runSummarySchema,
    },
    async ({ context, body, http }) =>
      viewStartedRun(
        await startOnce(context, idempotencyOf(http, body), (id) => prepareCalibration(context, body, id)),
      ),
  ),

  route(
    "POST /v1/runs/{id}/rejudge",
    {
      summary:
        "Start a run that grades this one's conversations again, with today's checks and no call to the agent",
      body: z.object({ judge_model: judgeModel }),
      response: runSummarySchema,
    },
    async ({ context, params, body, http }) => {
      const prepare = () => prepareRejudging(context, params.id, body.judge_model);
      return viewStartedRun(await startOnce(context, idempotencyOf(http, body), prepare));
    },
  ),
];
