import * as z from "zod";
import type { ModelSettings } from "#core/agents/model-settings";
import type { Agent } from "#core/agents/schema";
import { isObject } from "#core/data/json";
import { reportFileSchema, type TestReport, type TestResult } from "#core/results/report";
import { parseTrialId } from "#core/runs/trial-id";
import type { Results } from "./results";

function withRepetitions({ clusters, ...test }: TestResult): TestReport {
  return {
    ...test,
    clusters: clusters.map(({ trial_ids, ...cluster }) => ({
      ...cluster,
      repetitions: trial_ids.flatMap((id) => parseTrialId(id)?.repetition ?? []),
    })),
  };
}

/** Settings are only shown, so they are not held to this version's rules for those that are to be run. */
const model = z.custom<ModelSettings>(isObject).optional();
const settings = reportFileSchema.shape.settings.extend({
  agent: z.custom<Agent>(isObject),
  judge: model,
  simulator: model,
});

/** Reads what `writeJson` wrote, with its extra fields. The file holds no transcripts. */
export const jsonReportSchema = z.looseObject({ ...reportFileSchema.shape, settings }).transform(
  ({ trials, follow_up_trials = [], tests, ...report }): Results => ({
    report: { ...report, tests: tests.map(withRepetitions) },
    async *trials(which) {
      yield* which?.followUp ? follow_up_trials : trials;
    },
    transcript: async () => undefined,
  }),
);
