import * as z from "zod";
import { parseTrialId } from "#core/runs/trial-id";
import { typeOfTest } from "#core/tests/schema";
import { type ReportFormat, reportFormats } from "#formats/reports/report-formats";
import { loadPlan } from "#pipeline/plans-and-reports";
import { readOutcomes, readResults, readTestTrials, readTranscript } from "#pipeline/read-trials";
import { readProgress } from "#pipeline/summaries";
import { MAX_RESPONSE_BYTES, payloadBytes } from "#service/limits";
import { flagSchema, pageOfList, pagingFields } from "#service/paging";
import { deleteParts, prepareUpload, savePart } from "#service/planning/upload";
import { notFound, refusal, tooLarge } from "#service/refusal";
import { findRun, finishedReport, unfinished } from "#service/runs/find-run";
import { pageTrials, trialQuerySchema } from "#service/runs/page-trials";
import { startOnce } from "#service/runs/start-once";
import { viewProgress, viewStartedRun } from "#service/runs/summarise";
import {
  liveProgressSchema,
  reportPageSchema,
  runSummarySchema,
  runTestPageSchema,
  trialDetailSchema,
  trialPageSchema,
} from "#service/schemas/runs";
import { planPartSchema, uploadSchema } from "#service/schemas/uploads";
import { idempotencyOf } from "../idempotency";
import { route } from "../route";

const formats = new Map<string, ReportFormat>(Object.entries(reportFormats));
const wholeList = z.object(pagingFields(10_000));

export const runRoutes = [
  route(
    "POST /v1/plan-parts",
    {
      summary: "Upload some tests of a plan that is too large for one request",
      body: planPartSchema,
      response: z.object({ id: z.string() }),
    },
    async ({ context, body }) => ({ id: await savePart(context.services.blobs, body.tests) }),
  ),

  route(
    "POST /v1/runs",
    {
      summary: "Start a run of a whole plan. Honours Idempotency-Key",
      body: uploadSchema,
      // So that a field which names a file is refused, and not dropped.
      keepsUnknownKeys: true,
      response: runSummarySchema,
    },
    async ({ context, body, http }) => {
      const idempotency = idempotencyOf(http, { ...body, secrets: undefined });
      const run = await startOnce(context, idempotency, (id) => prepareUpload(context, body, id));
      await deleteParts(context.services.blobs, body.parts).catch(context.reportFault);
      return viewStartedRun(run);
    },
  ),

  route(
    "GET /v1/runs/{id}/progress",
    {
      summary: "Tell how far a run is, and its verdict once it has one",
      query: z.object({ outcomes: flagSchema.optional() }),
      response: liveProgressSchema,
    },
    async ({ context: { services }, params, query }) => {
      const run = await findRun(services, params.id);
      const [progress, tests] = await Promise.all([
        readProgress(services.table, run),
        query.outcomes ? readOutcomes(services, run) : undefined,
      ]);
      return { ...viewProgress(run, progress), outcomes: tests?.map(({ outcomes }) => outcomes) };
    },
  ),

  route(
    "GET /v1/runs/{id}/tests",
    {
      summary: "List a run's tests, in the order of its outcomes",
      query: wholeList,
      response: runTestPageSchema,
    },
    async ({ context: { services }, params, query }) => {
      const { tests } = await loadPlan(services.blobs, (await findRun(services, params.id)).id);
      const { items, ...page } = await pageOfList(
        tests,
        query,
        ({ id, folder, test, repeat, min_pass_rate }) => ({
          id,
          name: test.name,
          folder,
          type: typeOfTest(test),
          repeat,
          min_pass_rate,
        }),
      );
      return { tests: items, ...page };
    },
  ),

  route(
    "GET /v1/runs/{id}/report",
    {
      summary: "Get a finished run's report, with its tests in pages",
      query: wholeList,
      response: reportPageSchema,
    },
    async ({ context: { services }, params, query }) => {
      const { tests, ...report } = await finishedReport(services, await findRun(services, params.id));
      const { items, ...page } = await pageOfList(tests, query, (test) => test, report);
      return { ...report, tests: items, ...page };
    },
  ),

  route(
    "GET /v1/runs/{id}/report/{format}",
    { summary: `Get a finished run's report as a file: ${[...formats.keys()].join(", ")}` },
    async ({ context: { services }, params, http }) => {
      const format = formats.get(params.format);
      if (!format)
        throw refusal("not_found", "unknown_format", `The formats are ${[...formats.keys()].join(", ")}.`);
      const run = await findRun(services, params.id);
      const results = await readResults(services, run);
      if (!results) throw unfinished(run);
      let text = "";
      let bytes = 0;
      for await (const piece of format.write(results)) {
        text += piece;
        bytes += payloadBytes(piece);
        if (bytes <= MAX_RESPONSE_BYTES) continue;
        throw tooLarge(
          `Read it in pages with GET /v1/runs/${run.id}/report and GET /v1/runs/${run.id}/trials.`,
        );
      }
      return http.body(text, 200, {
        "content-type": `${format.mediaType}; charset=utf-8`,
        "content-disposition": "attachment",
      });
    },
  ),

  route(
    "GET /v1/runs/{id}/trials",
    { summary: "List a run's finished trials", query: trialQuerySchema, response: trialPageSchema },
    async ({ context: { services }, params, query }) => {
      const { items, ...page } = await pageTrials(services, await findRun(services, params.id), query);
      return { trials: items, ...page };
    },
  ),

  route(
    "GET /v1/trials/{id}",
    { summary: "Get a finished trial, with its transcript", response: trialDetailSchema },
    async ({ context: { services }, params: { id } }) => {
      const key = parseTrialId(id);
      if (!key) throw notFound("trial", id);
      const run = await findRun(services, key.run);
      const [plan, outcomes, transcript] = await Promise.all([
        loadPlan(services.blobs, run.id),
        readOutcomes(services, run),
        readTranscript(services, key),
      ]);
      const planned = plan.tests[key.test];
      if (!planned) throw notFound("trial", id);
      const about = { outcomes: "", ...outcomes[key.test], id: planned.id, name: planned.test.name };
      const trials = await readTestTrials(services, run.id, key.test, about);
      const trial = trials.find(({ repetition }) => repetition === key.repetition);
      if (!trial) throw notFound("finished trial", id);
      return { ...trial, run_id: run.id, test_info: planned.test, transcript };
    },
  ),
];
