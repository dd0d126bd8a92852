import { relative, resolve } from "node:path";
import type { Run } from "#pipeline/runs";
import { shownPath } from "../documents/read-text";
import { dataDirectoryOf } from "../results/data-directory";
import { commandLine } from "../terminal/command-line";

// Paths are noted from the data directory, so that a project can be moved and a run resumed from anywhere.

export function originOf(suiteFile: string, directory: string): { suite: string } {
  return { suite: relative(directory, suiteFile) };
}

export function resumeCommand(run: Pick<Run, "id" | "origin">, directory: string): string {
  const suite = resolve(directory, String(run.origin.suite));
  const elsewhere = dataDirectoryOf(suite, {}) === directory ? [] : ["--data-dir", shownPath(directory)];
  return commandLine("run", shownPath(suite), "--resume", run.id, ...elsewhere);
}
