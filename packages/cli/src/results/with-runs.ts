import { Refusal } from "#service/refusal";
import type { DataFlags } from "./data-directory";
import type { StoredRuns } from "./stored-runs";

export interface StoreFlags extends DataFlags {
  server?: string;
}

async function open(flags: StoreFlags, path: string): Promise<StoredRuns> {
  if (flags.server === undefined) return (await import("./local-runs")).localRuns(path, flags);
  if (path !== ".") throw new Refusal(`A server's runs belong to no path. Leave out ${path}, or --server.`);
  return (await import("../remote/server-runs")).serverRuns(flags.server);
}

/** Opens the server that the flags name, or else the nearest data directory at or above `path`. */
export async function withRuns<Result>(
  flags: StoreFlags,
  use: (runs: StoredRuns) => Promise<Result>,
  path = ".",
): Promise<Result> {
  const runs = await open(flags, path);
  try {
    return await use(runs);
  } catch (error) {
    if (!(error instanceof Refusal) || error.code !== "document_not_found") throw error;
    throw new Refusal(`${error.message} \`${runs.command("runs")}\` lists the runs.`);
  } finally {
    runs.close();
  }
}
