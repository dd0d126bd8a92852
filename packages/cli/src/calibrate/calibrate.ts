import type { Calibration, Report } from "#core/results/report";
import { counted, oneLine } from "#core/text/wording";
import type { Fact } from "#formats/reports/wording";
import { hasStore } from "#local/open-store";
import type { Store } from "#pipeline/ports";
import { Refusal } from "#service/refusal";
import { completeCalibration } from "#service/results/calibration";
import { exitCodes } from "../exit-codes";
import { asJson, prepareOutputs } from "../output/outputs";
import { streamForPeople } from "../output/present-results";
import { withStore } from "../results/data-directory";
import { followRuns } from "../run/follow-runs";
import { createHost } from "../run/host";
import type { RunGroup } from "../run/run-group";
import { newJob, startLocally } from "../run/start-locally";
import { print } from "../terminal/print";
import { calibrationLines } from "./calibration-lines";
import { type CaseFlags, gatherCases } from "./gather-cases";

type CalibrateFlags = CaseFlags & { json?: string; concurrency?: number; minAgreement?: number };

/** As with a test's gate, an ungraded case counts neither for the judge nor against it. */
function exitCodeOf({ agreement, cases, ungraded }: Calibration, least = 0): number {
  if (agreement.of === 0) return exitCodes.inconclusive;
  if (agreement.count / cases >= least) return exitCodes.passed;
  return (agreement.count + ungraded) / cases < least ? exitCodes.failed : exitCodes.inconclusive;
}

function troubleFacts({ stop, tests }: Report): Fact[] {
  const error = tests.flatMap(({ clusters }) => clusters).find(({ status }) => status === "errored");
  if (stop) return [["Stopped", stop.message]];
  return error ? [["First error", error.reason]] : [];
}

const remedies: Record<string, string> = {
  nothing_to_calibrate:
    "Give a test success_examples or failure_examples, mark some judged trials, or pass --labels FILE.",
  no_judge_to_calibrate: 'Add "judge: {model: NAME}" to the suite, or pass --judge-model.',
};

function withRemedy(error: unknown): never {
  const remedy = error instanceof Refusal && remedies[error.code];
  throw remedy ? new Refusal(`${error.message} ${remedy}`) : error;
}

async function start(
  { draft, marks, secrets, directory }: Awaited<ReturnType<typeof gatherCases>>,
  { server, concurrency }: CalibrateFlags,
): Promise<RunGroup> {
  if (server) {
    const { startRemotely } = await import("../remote/start-remotely");
    return startRemotely([draft], { server, secrets, marks });
  }
  const complete = (store?: Store) => completeCalibration(draft, store);
  const request = await (marks && hasStore(directory) ? withStore(directory, complete) : complete());
  const group = await startLocally(newJob([request]), {
    directory,
    host: createHost({ secrets, directory, concurrency }),
  });
  // A calibration is not resumed, but started again.
  return { ...group, howToGoOn: async () => [] };
}

/** Resolves to the exit code. */
export async function calibrate(path: string | undefined, flags: CalibrateFlags): Promise<number> {
  const outputs = prepareOutputs({ json: flags.json }, flags.labels ? [flags.labels] : []);
  const gathered = await gatherCases(path, flags);
  const group = await start(gathered, flags).catch(withRemedy);
  const judge = oneLine(gathered.draft.plan.judge?.model ?? "the server's judge");
  print(
    [`Calibrating ${judge} on ${counted(group.runs[0]?.tests ?? 0, "case")}`],
    streamForPeople(outputs.files),
  );

  return followRuns(group, async ([results]) => {
    const calibration = results?.report.calibration;
    if (!calibration) throw new Error("The run was not a calibration.");
    const { format, run_id, settings, tokens } = results.report;
    const figures = { format, run_id, judge: settings.judge, tokens: tokens.judge, ...calibration };
    await outputs.emit(calibrationLines(calibration, troubleFacts(results.report)), {
      json: asJson(figures),
    });
    return exitCodeOf(calibration, flags.minAgreement);
  });
}
