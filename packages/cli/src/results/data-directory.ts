import { dirname, join, resolve } from "node:path";
import { hasStore, openStore } from "#local/open-store";
import type { Store } from "#pipeline/ports";
import { Refusal } from "#service/refusal";
import { shownPath } from "../documents/read-text";
import { upwardsFrom } from "../suite/upwards-from";
import { commandLine } from "../terminal/command-line";

const NAME = ".rehearse";

export interface DataFlags {
  dataDir?: string;
}

export function dataDirectoryOf(suiteFile: string, { dataDir }: DataFlags): string {
  return resolve(dataDir ?? join(dirname(suiteFile), NAME));
}

function nearestDataDirectory(path: string): string | undefined {
  return [...upwardsFrom(resolve(path))].map((directory) => join(directory, NAME)).find(hasStore);
}

/** For commands that only read: the nearest data directory at or above the path, unless a flag names one. */
export function findDataDirectory(path: string, { dataDir }: DataFlags): string | undefined {
  if (dataDir === undefined) return nearestDataDirectory(path);
  return hasStore(dataDir) ? resolve(dataDir) : undefined;
}

export function noRuns(path: string, { dataDir }: DataFlags): Refusal {
  const where = dataDir ?? `a ${NAME} directory in ${resolve(path)} or above it`;
  return new Refusal(`There are no runs in ${where}. \`rehearse run\` makes one.`);
}

export async function withStore<Result>(directory: string, read: (store: Store) => Promise<Result>) {
  const store = openStore(directory);
  try {
    return await read(store);
  } finally {
    store.close();
  }
}

/** Spells out commands that will find this data directory from where the user stands. */
export function commandsFor(directory: string): (...words: string[]) => string {
  const flag = nearestDataDirectory(".") === directory ? [] : ["--data-dir", shownPath(directory)];
  return (...words) => commandLine(...words, ...flag);
}
