import type { Store } from "#pipeline/ports";
import type { Run } from "#pipeline/runs";
import { findRunOrLatest } from "#service/runs/find-run";
import { type DataFlags, findDataDirectory, noRuns, withStore } from "./data-directory";

/** Opens the nearest data directory for a command that names one of its runs, or says "latest". */
export async function withRun<Result>(
  id: string,
  flags: DataFlags,
  use: (store: Store, run: Run, directory: string) => Promise<Result>,
): Promise<Result> {
  const directory = findDataDirectory(".", flags);
  if (!directory) throw noRuns(".", flags);
  return withStore(directory, async (store) => {
    const run = await findRunOrLatest(store, id);
    return use(store, run, directory);
  });
}

export { readTrialId } from "./stored-runs";
