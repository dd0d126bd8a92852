import { expect, test } from "vitest";
import type { Table } from "#pipeline/ports";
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
