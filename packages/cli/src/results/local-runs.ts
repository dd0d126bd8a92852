import { openStore } from "#local/open-store";
import { listMarks, markTrial, removeMark } from "#service/results/marks";
import { readHistories } from "#service/results/test-history";
import { readTrial } from "#service/results/trials";
import { findRun, findRunOrLatest, finishedResults } from "#service/runs/find-run";
import { pageRuns } from "#service/runs/list-runs";
import { summariseRun } from "#service/runs/summarise";
import { commandsFor, type DataFlags, findDataDirectory, noRuns } from "./data-directory";
import { pagesOf, type StoredRuns } from "./stored-runs";

export function localRuns(path: string, flags: DataFlags): StoredRuns {
  const directory = findDataDirectory(path, flags);
  if (!directory) throw noRuns(path, flags);
  const store = openStore(directory);
  return {
    directory,
    command: commandsFor(directory),
    async *list(page_size) {
      const read = (cursor?: string) => pageRuns(store, { cursor, page_size, include_resubmissions: true });
      for await (const page of pagesOf(read)) yield* page.results;
    },
    find: async (id) => summariseRun(store, await findRunOrLatest(store, id)),
    results: async (id) => finishedResults(store, await findRun(store, id)),
    trial: (key) => readTrial(store, key),
    histories: (query) => readHistories(store, query),
    marks: () => listMarks(store),
    mark: (key, request) => markTrial(store, key, request, { now: Date.now() }),
    unmark: (key) => removeMark(store, key),
    pin: async (key, request) =>
      (await import("#service/made-tests/pin-trial")).pinTrial(store, key, request),
    async prune(request) {
      const [{ pruneRequestSchema }, { prune, shiftOf }] = await Promise.all([
        import("#service/retention/delete-runs"),
        import("#service/retention/tidy"),
      ]);
      return prune(store, pruneRequestSchema.parse(request), shiftOf(store.now(), Infinity));
    },
    close: () => store.close(),
  };
}
