import { randomUUID } from "node:crypto";
import { describe, expect, it, vi } from "vitest";
import { type Item, MAX_ITEM_BYTES, type Ports, type Query, type Receipt } from "#pipeline/ports";

export interface Received {
  body: string;
  settle(receipt: Receipt): Promise<void>;
}

/** A back end's ports, with the consuming side that its host would normally drive. */
export interface Backend extends Ports {
  /** Some of the messages that are due. They are not delivered again until they are handed back. */
  receive(): Promise<Received[]>;
  /** The announced writes since the last call. */
  changes(): Promise<Item[]>;
}

const AWKWARD_TEXT = "שלום 'it\"s' \\ %_ \u0000 😀 \n";
const patiently = { timeout: 30_000, interval: 20 };

/** What the pipeline relies on. `open` is called inside each test, and gives an empty queue and feed. */
export function describePorts(name: string, open: () => Promise<Backend>): void {
  describe(`${name}: table`, () => tableContract(open));
  describe(`${name}: blobs`, () => blobsContract(open));
  describe(`${name}: queue`, () => queueContract(open));
}

function tableContract(open: () => Promise<Backend>): void {
  const newKey = (sort = "a") => ({ partition: randomUUID(), sort });

  it("gives back what was put, with keys of objects in their order", async () => {
    const { table } = await open();
    const key = newKey("naïve 😀");
    const data = { z: AWKWARD_TEXT, a: [1.5, null, true, { "": "" }], large: 2 ** 53 };
    expect(await table.get(key)).toBeUndefined();
    await table.put({ ...key, version: 7, data });
    const item = await table.get(key);
    expect(item).toEqual({ ...key, version: 7, data });
    expect(JSON.stringify(item?.data)).toBe(JSON.stringify(data));
  });

  it("writes and deletes only when the version is the one named", async () => {
    const { table } = await open();
    const key = newKey();
    expect(await table.put({ ...key, version: 2, data: "early" }, { version: 1 })).toBe(false);
    expect(await table.put({ ...key, version: 1, data: "first" }, { version: 0 })).toBe(true);
    expect(await table.put({ ...key, version: 1, data: "again" }, { version: 0 })).toBe(false);
    expect(await table.put({ ...key, version: 2, data: "second" }, { version: 1 })).toBe(true);
    expect(await table.put({ ...key, version: 2, data: "stale" }, { version: 1 })).toBe(false);
    expect(await table.delete(key, { version: 1 })).toBe(false);
    expect((await table.get(key))?.data).toBe("second");
    expect(await table.delete(key, { version: 2 })).toBe(true);
    expect(await table.get(key)).toBeUndefined();
    expect(await table.delete(key)).toBe(true);
  });

  it("lets exactly one of many racing writers win", async () => {
    const { table } = await open();
    const key = newKey();
    const racers = Array.from({ length: 20 }, (_, racer) =>
      table.put({ ...key, version: 1, data: racer }, { version: 0 }),
    );
    const won = await Promise.all(racers);
    expect(won.filter(Boolean)).toHaveLength(1);
    expect((await table.get(key))?.data).toBe(won.indexOf(true));
  });

  it("treats an expired item as absent", async () => {
    const { table } = await open();
    const gone = newKey("gone");
    const kept = { ...gone, sort: "kept" };
    await table.put({ ...gone, version: 1, data: 1, expiresAt: Date.now() - 1 });
    await table.put({ ...kept, version: 1, data: 2, expiresAt: Date.now() + 3_600_000 });
    expect(await table.get(gone)).toBeUndefined();
    expect((await table.getMany([gone, kept])).map((item) => item?.data)).toEqual([undefined, 2]);
    expect((await table.query({ partition: gone.partition, limit: 10 })).items).toMatchObject([
      { sort: "kept" },
    ]);
    expect(await table.put({ ...gone, version: 2, data: 3 }, { version: 1 })).toBe(false);
    expect(await table.put({ ...gone, version: 1, data: 3 }, { version: 0 })).toBe(true);
    expect((await table.get(gone))?.data).toBe(3);
  });

  it("gets any number of keys, in their order, repeats included", async () => {
    const { table } = await open();
    const { partition } = newKey();
    const keys = Array.from({ length: 130 }, (_, index) => ({ partition, sort: `k${index}` }));
    const stored = [3, 64, 129];
    for (const index of stored) await table.put({ partition, sort: `k${index}`, version: 1, data: index });
    const found = await table.getMany([...keys, { partition, sort: "k3" }]);
    const expected = [...keys.map((_, index) => (stored.includes(index) ? index : undefined)), 3];
    expect(found.map((item) => item?.data)).toEqual(expected);
    expect(await table.getMany([])).toEqual([]);
  });

  it("deletes any number of items, and no others", async () => {
    const { table } = await open();
    const { partition } = newKey();
    const keys = Array.from({ length: 30 }, (_, index) => ({ partition, sort: `k${index}` }));
    for (const key of keys) await table.put({ ...key, version: 1, data: key.sort });
    await table.deleteMany([...keys.slice(1), ...keys.slice(-1), newKey()]);
    await table.deleteMany([]);
    expect((await table.query({ partition, limit: 50 })).items).toMatchObject([{ data: "k0" }]);
  });

  it("finds the items that never expire, by the start of their partition", async () => {
    const { table } = await open();
    const { partition } = newKey();
    await table.put({ partition: `${partition}#a`, sort: "0", version: 1, data: "lasting" });
    await table.put({
      partition: `${partition}#b`,
      sort: "0",
      version: 1,
      data: 1,
      expiresAt: Date.now() + 1e6,
    });
    await table.put({ partition: `${partition}$`, sort: "0", version: 1, data: "elsewhere" });
    expect(await table.scanLasting(`${partition}#`)).toEqual({
      items: [{ partition: `${partition}#a`, sort: "0", version: 1, data: "lasting" }],
    });
  });

  it("lists blobs by their start, and deletes many", async () => {
    const { blobs } = await open();
    for (const key of ["runs/a/1", "runs/a/é/2", "runs/ab/1"]) await blobs.put(key, "text");
    expect(await blobs.list("runs/a/")).toEqual(["runs/a/1", "runs/a/é/2"]);
    await blobs.deleteMany(["runs/a/1", "runs/a/é/2", "runs/a/never there"]);
    await blobs.deleteMany([]);
    expect(await blobs.list("runs/")).toEqual(["runs/ab/1"]);
  });

  it("pages through a partition or a prefix, both ways", async () => {
    const { table } = await open();
    const { partition } = newKey();
    const sorts = ["a", "b#1", "b#10", "b#2", "b#é", "b$", "c"];
    for (const sort of sorts.toReversed()) await table.put({ partition, sort, version: 1, data: sort });
    await table.put({ ...newKey("b#3"), version: 1, data: "elsewhere" });

    const read = async (query: Partial<Query>) => {
      const seen: unknown[] = [];
      let after = query.after;
      do {
        const page = await table.query({ partition, limit: 2, ...query, after });
        expect(page.items.length).toBeLessThanOrEqual(2);
        seen.push(...page.items.map(({ data }) => data));
        after = page.next;
      } while (after !== undefined);
      return seen;
    };
    expect(await read({})).toEqual(sorts);
    expect(await read({ descending: true })).toEqual(sorts.toReversed());
    expect(await read({ prefix: "b#" })).toEqual(["b#1", "b#10", "b#2", "b#é"]);
    expect(await read({ prefix: "b#", descending: true })).toEqual(["b#é", "b#2", "b#10", "b#1"]);
    expect(await read({ prefix: "b#", after: "b#11" })).toEqual(["b#2", "b#é"]);
    expect(await read({ prefix: "z" })).toEqual([]);
  });

  it("takes an item up to the size limit, and refuses a larger one", async () => {
    const { table } = await open();
    const key = newKey();
    expect(await table.put({ ...key, version: 1, data: "x".repeat(MAX_ITEM_BYTES - 2) })).toBe(true);
    await expect(table.put({ ...key, version: 2, data: "x".repeat(420_000) })).rejects.toThrow();
    expect((await table.get(key))?.version).toBe(1);
  });

  it("feeds the writes that were announced and took effect, and no others", async () => {
    const backend = await open();
    const { partition } = newKey();
    const put = (sort: string, announce: boolean) =>
      backend.table.put({ partition, sort, version: 1, data: { sort }, announce }, { version: 0 });
    await put("quiet", false);
    await put("quiet", true);
    await put("loud", true);
    await backend.table.delete({ partition, sort: "loud" });
    await put("last", true);

    const seen: Item[] = [];
    await vi.waitUntil(async () => {
      seen.push(...(await backend.changes()));
      return seen.some(({ sort }) => sort === "last");
    }, patiently);
    expect(seen).toEqual(["loud", "last"].map((sort) => ({ partition, sort, version: 1, data: { sort } })));
  });
}

function blobsContract(open: () => Promise<Backend>): void {
  it("stores, replaces and deletes text of any size", async () => {
    const { blobs } = await open();
    const key = `runs/${randomUUID()}/a b.json`;
    expect(await blobs.get(key)).toBeUndefined();
    await blobs.put(key, "first");
    const text = JSON.stringify(AWKWARD_TEXT.repeat(50_000));
    await blobs.put(key, text);
    expect((await blobs.get(key)) === text).toBe(true);
    await blobs.delete(key);
    expect(await blobs.get(key)).toBeUndefined();
    await blobs.delete(key);
  });
}

function queueContract(open: () => Promise<Backend>): void {
  async function take(backend: Backend, count: number): Promise<Received[]> {
    const received: Received[] = [];
    await vi.waitUntil(async () => received.push(...(await backend.receive())) >= count, patiently);
    return received;
  }

  it("delivers every message of a large batch, and none again once it is done", async () => {
    const backend = await open();
    const bodies = Array.from({ length: 35 }, (_, index) => JSON.stringify({ index, text: "é 😀" }));
    await backend.queue.send([]);
    await backend.queue.send(bodies.map((body, index) => ({ body, group: `group-${index % 3}` })));
    const received = await take(backend, bodies.length);
    expect(received.map(({ body }) => body).sort()).toEqual(bodies.toSorted());
    await Promise.all(received.map((message) => message.settle({ kind: "done" })));
    expect(await backend.receive()).toEqual([]);
  });

  it("holds a delayed message back without holding up the others", async () => {
    const backend = await open();
    await backend.queue.send([
      { body: "much later", group: "g", delayMs: 600_000 },
      { body: "soon", group: "g", delayMs: 1000 },
      { body: "now", group: "g" },
    ]);
    expect((await take(backend, 2)).map(({ body }) => body).sort()).toEqual(["now", "soon"]);
    expect(await backend.receive()).toEqual([]);
  });

  it("delivers a message that was handed back once its delay is over", async () => {
    const backend = await open();
    await backend.queue.send(["0", "600000"].map((body) => ({ body, group: "g" })));
    for (const message of await take(backend, 2))
      await message.settle({ kind: "later", delayMs: Number(message.body) });
    expect((await take(backend, 1)).map(({ body }) => body)).toEqual(["0"]);
    expect(await backend.receive()).toEqual([]);
  });
}
