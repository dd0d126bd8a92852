import { dirname, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { withTrialIds } from "#formats/reports/json";
import type { Results } from "#formats/reports/results";
import { writtenAt } from "#service/planning/written";
import { Refusal } from "#service/refusal";
import { prepareReports, removeStaleReports, requestedReports, writeReports } from "../output/report-files";
import { dataDirectoryOf } from "../results/data-directory";
import { createHost } from "../run/host";
import { prepareRuns } from "../run/prepare-runs";
import type { RunGroup } from "../run/run-group";
import { newJob, startLocally } from "../run/start-locally";
import type { SuiteLocation } from "../suite/find-suite";
import { locate } from "../suite/locate";
import { problemLines } from "../terminal/problem-list";
import { runSummary } from "../terminal/run-summary";
import { checkOptions } from "./options";
import type { RunOptions, RunResult } from "./public";

const plain = (lines: string[]) => stripVTControlCharacters(lines.join("\n")).trim();

export async function run(options: RunOptions = {}): Promise<RunResult> {
  try {
    checkOptions(options);
    options.signal?.throwIfAborted();
    return await runSuite(options);
  } catch (error) {
    throw error instanceof Refusal ? new Error(plain(problemLines(error.problems))) : error;
  }
}

async function runSuite({ suite, agent, toolCalls, signal, ...flags }: RunOptions): Promise<RunResult> {
  const location = typeof suite === "object" ? inlineSuite(suite) : locate(suite);
  const directory = dataDirectoryOf(location.file, flags);
  const library = { hasFunction: Boolean(agent), toolCalls };
  const { requests, secrets, files } = await prepareRuns(location, directory, { ...flags, library });
  const reports = requestedReports(flags);
  prepareReports(reports, files, flags.baseline);
  removeStaleReports(reports);
  const { concurrency } = flags;
  const host = createHost({ secrets, directory: dirname(location.file), concurrency, agentFunction: agent });
  const group = await startLocally(newJob(requests), { directory, host });
  try {
    const [results] = await unlessAborted(group.finished(), signal);
    if (!results) throw new Error("No run was started.");
    await writeReports(reports, results);
    return await resultOf(results, group);
  } finally {
    await group.close();
  }
}

/** Its paths start at the working directory, as if it were a file there. */
function inlineSuite(suite: Record<string, unknown>): SuiteLocation {
  const file = resolve("(suite)");
  return { file, document: writtenAt({ file }, suite) };
}

function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

async function resultOf(results: Results, { howToSee }: RunGroup): Promise<RunResult> {
  const trials = [];
  for await (const trial of results.trials()) trials.push(trial);
  const summary = plain(await runSummary(results, { howToSee }));
  return { ...results.report, summary, tests: [...withTrialIds(results.report)], trials };
}
