import { parseTrialId, type TrialKey } from "#core/runs/trial-id";
import type { Store } from "#pipeline/ports";
import { getRun, listRuns, type Run } from "#pipeline/runs";
import { Refusal } from "#service/refusal";
import { shownPath } from "../documents/read-text";
import { type DataFlags, findDataDirectory, noRuns, withStore } from "./data-directory";

async function newestFinished({ table }: Store): Promise<Run | undefined> {
  for await (const run of listRuns(table)) if (run.result && !run.purpose) return run;
  return undefined;
}

/** Opens the nearest data directory for a command that names one of its runs, or says "latest". */
export async function withRun<Result>(
  id: string,
  flags: DataFlags,
  use: (store: Store, run: Run, directory: string) => Promise<Result>,
): Promise<Result> {
  const directory = findDataDirectory(".", flags);
  if (!directory) throw noRuns(".", flags);
  return withStore(directory, async (store) => {
    const run = await (id === "latest" ? newestFinished(store) : getRun(store.table, id));
    if (!run)
      throw new Refusal(`There is no run ${id} in ${shownPath(directory)}. \`rehearse runs\` lists them.`);
    return use(store, run, directory);
  });
}

export function readTrialId(text: string): TrialKey {
  const key = parseTrialId(text);
  if (!key)
    throw new Refusal(`"${text}" is not a trial's id. A run's summary gives one beside each failure.`);
  return key;
}
