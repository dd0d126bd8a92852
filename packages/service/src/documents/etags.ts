import { fingerprint } from "#core/data/fingerprint";
import type { Item, Key, Table } from "#pipeline/ports";
import { readAll, recordsOf } from "#pipeline/records";
import { notFound, refusal } from "../refusal";

/** What a writer believes is stored: a document with one of these ETags, any document, or none. */
export type Expected = string[] | "any" | "none" | undefined;

/** A document beside its ETag, for one that callers keep in files and so must get back as they wrote it. */
export class Tagged<Value> {
  constructor(
    readonly value: Value,
    readonly etag: string,
  ) {}
}

/**
 * `etag` is undefined when there is no document. Call this on the very state that a conditional write then replaces,
 * so that the store decides a race.
 */
export function refuseStale(expected: Expected, etag: string | undefined, kind: string, id: string): void {
  if (expected === undefined) return;
  if (expected === "none") {
    if (etag === undefined) return;
    throw refusal("stale", "document_exists", `The ${kind} "${id}" exists already.`);
  }
  if (etag === undefined) {
    throw refusal("stale", "document_deleted", `The ${kind} "${id}" has been deleted, or never existed.`);
  }
  if (expected === "any" || expected.includes(etag)) return;
  const message = `The ${kind} "${id}" has changed since it was read. Read it again, and make the change to that.`;
  throw refusal("stale", "document_changed", message);
}

export const etagOfItem = ({ version, data }: Item) => fingerprint([version, data]);

export type WithEtag<Data> = Data & { etag: string };

/** Small documents of one kind, each an item of one partition. */
export function defineRecords<Data extends object>(kind: string, partition: string) {
  const key = (id: string): Key => ({ partition, sort: id });
  const tagged = (item: Item<Data>): WithEtag<Data> => ({ ...item.data, etag: etagOfItem(item) });

  async function read(table: Table, id: string, expected: Expected) {
    const item = await recordsOf<Data>(table).get(key(id));
    refuseStale(expected, item && etagOfItem(item), kind, id);
    if (!item) throw notFound(kind, id);
    return item;
  }

  return {
    key,

    async find(table: Table, id: string): Promise<WithEtag<Data> | undefined> {
      const item = await recordsOf<Data>(table).get(key(id));
      return item && tagged(item);
    },

    get: async (table: Table, id: string, expected?: Expected) => tagged(await read(table, id, expected)),

    /** In the order of their ids. */
    async list(table: Table): Promise<WithEtag<Data>[]> {
      const found = [];
      for await (const item of readAll(recordsOf<Data>(table), { partition })) found.push(tagged(item));
      return found;
    },

    async add(table: Table, id: string, data: Data): Promise<WithEtag<Data>> {
      const item = { ...key(id), version: 1, data };
      if (!(await table.put(item, { version: 0 }))) refuseStale("none", "", kind, id);
      return tagged(item);
    },

    async update(table: Table, id: string, changes: Partial<Data>, expected?: Expected) {
      for (;;) {
        const { version, data } = await read(table, id, expected);
        const item = { ...key(id), version: version + 1, data: { ...data, ...changes } };
        if (await table.put(item, { version })) return tagged(item);
      }
    },

    async remove(table: Table, id: string, expected?: Expected): Promise<void> {
      for (;;) {
        const { version } = await read(table, id, expected);
        if (await table.delete(key(id), { version })) return;
      }
    },
  };
}
