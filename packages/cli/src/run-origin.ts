import { relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { JsonObject } from "#core/json";
import type { Run } from "#pipeline/runs";
import { commandLine } from "./command-line";
import { dataDirectoryOf } from "./data-directory";
import { shownPath } from "./documents/read-text";
import { Refusal } from "./refusal";
import { requestedReports } from "./report-files";
import type { RunFlags } from "./run-suite";

// Paths are noted from the data directory, so that a project can be moved and a run resumed from anywhere.

export function originOf(suiteFile: string, directory: string): JsonObject & { suite: string } {
  return { suite: relative(directory, suiteFile) };
}

export function resumeCommand(run: Pick<Run, "id" | "origin">, directory: string): string {
  const suite = resolve(directory, String(run.origin.suite));
  const elsewhere = dataDirectoryOf(suite, {}) === directory ? [] : ["--data-dir", shownPath(directory)];
  return commandLine("run", shownPath(suite), "--resume", run.id, ...elsewhere);
}

/** What `--resume` needs of a command line, to be kept in the run's origin. */
export function rememberFlags(flags: RunFlags, directory: string): JsonObject {
  const reports = requestedReports(flags).filter(({ path }) => path !== "-");
  return {
    flags: planFlagsOf(flags),
    concurrency: flags.concurrency,
    baseline_file: flags.baseline && relative(directory, flags.baseline),
    reports: Object.fromEntries(reports.map(({ name, path }) => [name, relative(directory, path)])),
  };
}

function planFlagsOf(flags: RunFlags): JsonObject {
  const free = ["resume", "dataDir", "concurrency", ...requestedReports(flags).map(({ name }) => name)];
  return Object.fromEntries(Object.entries(flags).filter(([name]) => !free.includes(name)));
}

const words = z.array(z.string()).optional();

const rememberedSchema = z.object({
  // Those that are named decide where secrets are read from.
  flags: z
    .looseObject({ tests: words, without: words, agent: z.string().optional(), model: z.string().optional() })
    .default({}),
  concurrency: z.number().optional(),
  baseline_file: z.string().optional(),
  reports: z.record(z.string(), z.string()).default({}),
});

/** Where the run's baseline was, if it was a file, so that a resumed run writes no report over it either. */
export function baselineFileOf(run: Run, directory: string): string | undefined {
  const { baseline_file } = rememberedSchema.parse(run.origin);
  return baseline_file && resolve(directory, baseline_file);
}

/** The flags that the run started with. Its reports and concurrency may be changed, and its plan may not. */
export function recallFlags(run: Run, directory: string, given: RunFlags): RunFlags {
  const { flags, concurrency, reports } = rememberedSchema.parse(run.origin);
  const changed = Object.entries(planFlagsOf(given)).filter(
    ([name, value]) => !isDeepStrictEqual(value, flags[name]),
  );
  if (changed.length > 0) {
    const names = changed.map(
      ([name]) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`,
    );
    throw new Refusal(
      `A resumed run keeps the tests and settings that it started with. Leave out ${names.join(", ")}, or start a new run.`,
    );
  }
  const paths = Object.entries(reports).map(([name, path]) => [name, shownPath(resolve(directory, path))]);
  return { ...flags, concurrency, ...Object.fromEntries(paths), ...given };
}
