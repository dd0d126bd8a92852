import { expect, test } from "vitest";
import type { Store, Table } from "#pipeline/ports";
import { embeddedBackend } from "#test/embedded-backend";
import { Catalog } from "./catalog";

interface Counter {
  id: string;
  count: number;
}

const increment = (catalog: Catalog<Counter>) =>
  catalog.change((entries) => ({ put: [{ id: "a", count: (entries.get("a")?.count ?? 0) + 1 }] }));

test("changes that race from several processes each count once, and a new process reads only the latest", async () => {
  const store = embeddedBackend();
  const writers = [1, 2, 3].map(() => new Catalog<Counter>(store, "counters"));
  await Promise.all(writers.flatMap((writer) => Array.from({ length: 90 }, () => increment(writer))));

  let stepsRead = 0;
  const table: Table = {
    ...store.table,
    async query(query) {
      const page = await store.table.query(query);
      stepsRead += page.items.length;
      return page;
    },
  };
  const entries = await new Catalog<Counter>({ ...store, table }, "counters").read();
  expect(entries.get("a")?.count).toBe(270);
  expect(stepsRead).toBe(20);
});

test("a write that the transport sends twice counts once", async () => {
  const store = embeddedBackend();
  const put: Table["put"] = async (...write) =>
    (await store.table.put(...write)) && store.table.put(...write);
  const catalog = new Catalog<Counter>({ ...store, table: { ...store.table, put } }, "counters");
  await increment(catalog);
  expect((await catalog.read()).get("a")?.count).toBe(1);
});

test("a change larger than an item reaches other processes whole, and a refused one holds up no other", async () => {
  const store = embeddedBackend();
  const [writer, reader] = [new Catalog<Counter>(store, "counters"), new Catalog<Counter>(store, "counters")];
  const refused = writer.change(() => {
    throw new Error("No.");
  });
  const put = Array.from({ length: 30_000 }, (_, count) => ({ id: `entry ${count}`, count }));
  await Promise.all([expect(refused).rejects.toThrow("No."), writer.change(() => ({ put }))]);
  expect((await reader.read()).size).toBe(30_000);
});

/** Everything that a catalog has stored, as text. */
async function storedText({ table, blobs }: Store): Promise<string> {
  const texts = await Promise.all((await blobs.list("")).map((key) => blobs.get(key)));
  return JSON.stringify([texts, await table.scanLasting("")]);
}

test("a removed entry is erased from the log, a large step and the snapshot, and every reader ends alike", async () => {
  const store = embeddedBackend();
  const open = () => new Catalog<Counter>(store, "counters");
  const [writer, behind] = [open(), open()];
  await writer.change(() => ({ put: [{ id: "gone", count: 424_242 }] }));
  await behind.read();
  const many = Array.from({ length: 10_000 }, (_, count) => ({ id: `entry ${count}`, count }));
  await writer.change(() => ({ put: [...many, { id: "gone", count: 434_343 }] }));
  for (let step = 0; step < 250; step++) await increment(writer);

  await open().change(() => ({ remove: ["gone"] }));
  expect(await storedText(store)).not.toMatch(/424242|434343/);
  await writer.change(() => ({ put: [{ id: "gone", count: 1 }] }));
  await writer.eraseRemoved();
  await store.blobs.delete("catalogs/counters.json");
  for (const reader of [behind, open()]) {
    const entries = await reader.read();
    expect([entries.size, entries.get("gone")?.count, entries.get("a")?.count]).toEqual([10_002, 1, 250]);
  }
});

test("an entry whose remover could not erase it is erased by another process", async () => {
  const store = embeddedBackend();
  const put: Table["put"] = (write, condition) =>
    write.version > 1 ? Promise.reject(new Error("It died.")) : store.table.put(write, condition);
  const dying = new Catalog<Counter>({ ...store, table: { ...store.table, put } }, "counters");
  await dying.change(() => ({ put: [{ id: "gone", count: 424_242 }] }));
  await dying.change(() => ({ remove: ["gone"] }));
  expect(await storedText(store)).toContain("424242");
  await new Catalog<Counter>(store, "counters").eraseRemoved();
  expect(await storedText(store)).not.toContain("424242");
});
