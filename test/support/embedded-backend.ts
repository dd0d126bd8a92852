import { onTestFinished } from "vitest";
import { Database } from "#local/database";
import { sqliteBlobs } from "#local/sqlite-blobs";
import { SqliteFeed } from "#local/sqlite-feed";
import { SqliteQueue } from "#local/sqlite-queue";
import { sqliteTable } from "#local/sqlite-table";
import { Upkeep } from "#local/upkeep";
import type { Item } from "#pipeline/ports";
import type { Backend, Received } from "./port-contracts";
import { scratchDirectory } from "./scratch";

/** The SQLite ports with no runner, so that a test decides what is delivered and when. */
export function embeddedBackend(directory = scratchDirectory(), owner = "test"): Backend {
  const database = new Database(directory);
  const feed = new SqliteFeed(database, owner);
  const queue = new SqliteQueue(database, owner);
  onTestFinished(() => {
    queue.close();
    database.close();
  });
  const table = sqliteTable(database, feed);
  return {
    table,
    embedded: new Upkeep(database, table),
    blobs: sqliteBlobs(database),
    queue,
    async receive() {
      const received: Received[] = [];
      for (let next = queue.receive(); next; next = queue.receive()) {
        const delivery = next;
        received.push({ body: delivery.body, settle: (receipt) => queue.settle(delivery, receipt) });
      }
      return received;
    },
    async changes() {
      const changes: Item[] = [];
      while (await feed.consume(async (batch) => void changes.push(...batch)));
      return changes;
    },
  };
}
