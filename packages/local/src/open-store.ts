import { existsSync } from "node:fs";
import { join } from "node:path";
import { DATABASE_FILE, Database } from "./database";
import { sqliteBlobs } from "./sqlite-blobs";
import { sqliteTable } from "./sqlite-table";
import { Upkeep } from "./upkeep";

export const hasStore = (directory: string) => existsSync(join(directory, DATABASE_FILE));

/** Opens a data directory, making it if need be, for work that runs no trial. */
export function openStore(directory: string) {
  const database = new Database(directory);
  const table = sqliteTable(database);
  const embedded = new Upkeep(database, table);
  return {
    table,
    blobs: sqliteBlobs(database),
    embedded,
    now: () => Date.now(),
    close: () => database.close(),
  };
}
