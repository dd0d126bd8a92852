import { resolve } from "node:path";
import { modelFor } from "#core/tests/compile/reader";
import { hasStore } from "#local/open-store";
import { Problems, Refusal } from "#service/refusal";
import { prepareCalibration } from "#service/results/calibration";
import type { MarkedTrial } from "#service/results/marks";
import { dataDirectoryOf } from "../results/data-directory";
import { type StoreFlags, withRuns } from "../results/with-runs";
import { planSuite, type SuiteFlags } from "../run/plan-suite";
import { findUnmetNeeds } from "../run/unmet-needs";
import { locate } from "../suite/locate";
import { readLabels } from "./read-labels";

export interface CaseFlags extends SuiteFlags, StoreFlags {
  examples?: boolean;
  marks?: boolean;
  labels?: string;
}

const remedies: Record<string, string> = {
  nothing_to_calibrate:
    "Give a test success_examples or failure_examples, mark judged trials with `rehearse mark`, or pass --labels FILE.",
  no_judge_to_calibrate: 'Add "judge: {model: NAME}" to the suite, or pass --judge-model.',
};

function withRemedy(error: unknown): never {
  const remedy = error instanceof Refusal && remedies[error.code];
  throw remedy ? new Refusal(`${error.message} ${remedy}`) : error;
}

async function readMarks(directory: string, server: string | undefined): Promise<MarkedTrial[]> {
  const marks: MarkedTrial[] = [];
  if (!server && !hasStore(directory)) return marks;
  await withRuns({ dataDir: directory, server }, async (runs) => {
    for await (const mark of runs.marks()) marks.push(mark);
  });
  return marks;
}

/** The run of a calibration, with the secrets that its judge needs and the data directory to keep it in. */
export async function gatherCases(path: string | undefined, flags: CaseFlags) {
  const byDefault = !flags.examples && !flags.marks && !flags.labels;
  const needsSuite = path !== undefined || flags.examples || !flags.judgeModel;
  const location = needsSuite ? locate(path) : new Problems().attempt(() => locate());
  const suite = location && (await planSuite(location, { ...flags, judgeOnly: true }));
  const directory = dataDirectoryOf(location?.file ?? resolve("rehearse.yaml"), flags);

  const sources = {
    labelled: flags.labels ? readLabels(flags.labels) : [],
    examplesOf: byDefault || flags.examples ? suite?.plan : undefined,
    marks: byDefault || flags.marks ? await readMarks(directory, flags.server) : [],
  };
  const named = flags.judgeModel ? { model: flags.judgeModel } : undefined;
  const judge = suite ? modelFor("judge", suite.plan) : named;
  const request = await prepareCalibration(sources, judge, Date.now()).catch(withRemedy);

  const secrets = suite?.secrets ?? new Map();
  const judged = [{ name: "any", success_condition: "any" }];
  const machine = { secrets, directory, judgeOnly: true, remote: Boolean(flags.server) };
  const unmet = findUnmetNeeds(request.plan, judged, machine);
  if (unmet.length > 0) throw new Refusal(unmet);
  return { request, secrets, directory };
}
