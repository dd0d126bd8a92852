import { existsSync, statSync } from "node:fs";
import { isObject, parseJson } from "#core/data/json";
import { allOutcomes, countOutcomes, sumCounts, totalOf } from "#core/results/outcomes";
import { parseTrialId, type TrialKey, trialId } from "#core/runs/trial-id";
import { oneLine } from "#core/text/wording";
import { jsonReportSchema } from "#formats/reports/read-json";
import { tally, testTitle } from "#formats/reports/wording";
import { loadPlan } from "#pipeline/plans-and-reports";
import type { Store } from "#pipeline/ports";
import { readOutcomes, readResults, readTranscript } from "#pipeline/read-trials";
import { listRuns, type Run } from "#pipeline/runs";
import { Refusal } from "#service/refusal";
import { getMark } from "#service/results/marks";
import { readText } from "../documents/read-text";
import { presentResults, streamForPeople } from "../output/present-results";
import { prepareReports, type ReportFlags, requestedReports } from "../output/report-files";
import { originOf, resumeCommand } from "../run/run-origin";
import { locate } from "../suite/locate";
import { commandLine } from "../terminal/command-line";
import { paint, print } from "../terminal/print";
import { runHeading } from "../terminal/run-heading";
import { transcriptLines } from "../terminal/transcript";
import { commandsFor, type DataFlags, findDataDirectory, noRuns, withStore } from "./data-directory";
import { withRun } from "./find-run";
import { readReportFile } from "./read-comparable";

type ShowFlags = DataFlags & ReportFlags & { all?: boolean };

/** `subject` is a run's id, a trial's id, a JSON report, or a suite or directory, which stands for its latest run. */
export async function show(subject: string, flags: ShowFlags): Promise<void> {
  if (existsSync(subject))
    return standsForLatest(subject) ? showLatest(subject, flags) : showFile(subject, flags);
  const trial = parseTrialId(subject);
  if (trial && requestedReports(flags).length > 0) {
    throw new Refusal(`Reports are of whole runs. Name ${trial.run} instead.`);
  }
  await withRun(trial?.run ?? subject, flags, (store, run, directory) =>
    trial ? showTrial(store, run, trial, directory) : showRun(store, run, directory, flags),
  );
}

/** A directory, a suite or a test file does. Anything else is read as a report, so that it never shows another run. */
function standsForLatest(path: string): boolean {
  if (statSync(path).isDirectory() || /\.ya?ml$/i.test(path)) return true;
  const value = /\.json$/i.test(path) ? parseJson(readText(path)) : undefined;
  return isObject(value) && ["agent", "agents", "name"].some((key) => key in value) && !("run_id" in value);
}

async function showFile(file: string, flags: ShowFlags): Promise<void> {
  const results = readReportFile(file, jsonReportSchema);
  const { run_id: id, settings, tests, totals } = results.report;
  const reports = requestedReports(flags);
  prepareReports(reports, [file]);
  const agent = { name: settings.agent.name ?? file };
  print([runHeading({ id, agent, tests: tests.length, trials: totalOf(totals) })], streamForPeople(reports));
  const howToSee = (subject: string, ...words: string[]) =>
    commandLine("show", subject === id ? file : subject, ...words);
  await presentResults(results, { reports, howToSee, all: flags.all });
}

async function showLatest(path: string, flags: ShowFlags): Promise<void> {
  const directory = findDataDirectory(path, flags);
  if (!directory) throw noRuns(path, flags);
  // Several suites may share a data directory.
  const suite = statSync(path).isFile() ? originOf(locate(path).file, directory).suite : undefined;
  await withStore(directory, async (store) => {
    for await (const run of listRuns(store.table)) {
      if (suite === undefined || run.origin.suite === suite) return showRun(store, run, directory, flags);
    }
    throw suite === undefined
      ? noRuns(path, flags)
      : new Refusal(`${path} has no run yet. \`rehearse run\` makes one.`);
  });
}

async function showRun(store: Store, run: Run, directory: string, flags: ShowFlags): Promise<void> {
  const reports = requestedReports(flags);
  const results = await readResults(store, run);
  if (results) {
    prepareReports(reports);
    print([runHeading(run)], streamForPeople(reports));
    const howToSee = (...words: string[]) => commandsFor(directory)("show", ...words);
    return presentResults(results, { reports, howToSee, all: flags.all });
  }
  const advice = `If it is not running elsewhere, finish it with: ${resumeCommand(run, directory)}`;
  if (reports.length > 0) throw new Refusal(`The run has not finished, so it has no report. ${advice}`);
  const counts = sumCounts((await readOutcomes(store, run)).map(({ outcomes }) => countOutcomes(outcomes)));
  print([runHeading(run), `It has not finished. Trials so far: ${tally(counts)}.`, advice]);
}

async function showTrial(store: Store, run: Run, key: TrialKey, directory: string): Promise<void> {
  const id = trialId(key);
  const planned = (await loadPlan(store.blobs, key.run)).tests[key.test];
  const played = (await readOutcomes(store, run))[key.test];
  if (!planned || !played || key.repetition >= Math.max(planned.repeat, allOutcomes(played).length)) {
    throw new Refusal(`The run has no trial ${id}.`);
  }
  const isExtra = played.follow_up && key.repetition >= played.outcomes.length;
  const [transcript, mark] = await Promise.all([readTranscript(store, key), getMark(store.table, key)]);
  const title = oneLine(testTitle({ folder: planned.folder, name: planned.test.name }));
  const canPin = transcript?.status === "failed" && transcript.ending !== undefined;
  print([
    `${paint.bold(title)} ${paint.dim(`(${id})`)}`,
    ...(isExtra ? ["This is an extra trial, played to confirm or clear a fall. It is in no rate."] : []),
    ...(transcript ? transcriptLines(transcript) : ["It has no transcript: it was skipped, or has not run."]),
    ...(mark ? [oneLine(`This verdict is marked ${mark.mark}${mark.note ? `: ${mark.note}` : "."}`)] : []),
    ...(canPin ? [`${paint.dim("To test just that moment:")} ${commandsFor(directory)("pin", id)}`] : []),
  ]);
}
