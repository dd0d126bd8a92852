import type { Calibration, Report } from "#core/results/report";
import { counted, oneLine } from "#core/text/wording";
import type { Fact } from "#formats/reports/wording";
import { exitCodes } from "../exit-codes";
import { asJson, prepareOutputs } from "../output/outputs";
import { streamForPeople } from "../output/present-results";
import { followRuns } from "../run/follow-runs";
import { createHost } from "../run/host";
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

async function start(path: string | undefined, flags: CalibrateFlags) {
  const { request, secrets, directory } = await gatherCases(path, flags);
  const { plan } = request;
  if (flags.server) {
    const { startRemotely } = await import("../remote/start-remotely");
    return { plan, group: await startRemotely([request], { server: flags.server, secrets }) };
  }
  const host = createHost({ secrets, directory, concurrency: flags.concurrency });
  const group = await startLocally(newJob([request]), { directory, host });
  // A calibration is not resumed, but started again.
  return { plan, group: { ...group, howToGoOn: async () => [] } };
}

/** Resolves to the exit code. */
export async function calibrate(path: string | undefined, flags: CalibrateFlags): Promise<number> {
  const outputs = prepareOutputs({ json: flags.json }, flags.labels ? [flags.labels] : []);
  const { plan, group } = await start(path, flags);
  print(
    [`Calibrating ${oneLine(plan.judge?.model ?? "")} on ${counted(plan.tests.length, "case")}`],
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
