import { MAX_ITEM_BYTES, type Store } from "#pipeline/ports";
import { type Records, readAll, recordsOf } from "#pipeline/records";
import { loadDocument, saveDocument } from "./blobs";

export interface Change<Entry> {
  put?: Entry[];
  remove?: string[];
}

/** One step of the log. A change too large for an item is a document. */
type Step<Entry> = { writer: string } & ({ change: Change<Entry> } | { document: string });

interface Snapshot<Entry> {
  steps: number;
  entries: Entry[];
}

/** About the most that a new process has to read of the log. */
const STEPS_PER_SNAPSHOT = 250;

const sortOf = (step: number) => String(step).padStart(12, "0");

/**
 * A set of small entries that each process holds in memory, and keeps current with one query of a log.
 * A change takes the log's next number by a conditional write. So changes are atomic and have one order,
 * however many entries they touch and however many processes make them. Steps are never deleted, since a writer
 * that is behind could otherwise take a number again.
 */
export class Catalog<Entry extends { id: string }> {
  readonly #store: Store;
  readonly #log: Records<Step<Entry>>;
  readonly #partition: string;
  readonly #snapshotKey: string;
  #entries = new Map<string, Entry>();
  #steps = 0;
  #derived = new Map<unknown, unknown>();
  #writing: Promise<unknown> = Promise.resolve();

  constructor(store: Store, name: string) {
    this.#store = store;
    this.#log = recordsOf(store.table);
    this.#partition = `catalog#${name}`;
    this.#snapshotKey = `catalogs/${name}.json`;
  }

  /** Holds every change made before the call. Later ones may show in it after any `await`. */
  async read(): Promise<ReadonlyMap<string, Entry>> {
    if (this.#steps === 0) await this.#restore();
    const unseen = readAll(this.#log, { partition: this.#partition, after: sortOf(this.#steps) });
    for await (const { sort, data } of unseen) {
      const change =
        "change" in data ? data.change : await loadDocument<Change<Entry>>(this.#store, data.document);
      if (Number(sort) > this.#steps + 1) return this.#readAgain();
      this.#apply(Number(sort), change);
    }
    return this.#entries;
  }

  /** What `derive` makes of the current entries. It is worked out again only after a change. */
  async view<View>(derive: (entries: ReadonlyMap<string, Entry>) => View): Promise<View> {
    await this.read();
    if (!this.#derived.has(derive)) this.#derived.set(derive, derive(this.#entries));
    return this.#derived.get(derive) as View;
  }

  /**
   * `decide` sees the entries just as they are when its change takes effect. It may be called again, and may throw.
   * Resolves to the entries that the change replaced or removed, or to undefined if it decided on none.
   */
  change(
    decide: (entries: ReadonlyMap<string, Entry>) => Change<Entry> | undefined,
  ): Promise<Entry[] | undefined> {
    const result = this.#writing.then(() => this.#commit(decide));
    this.#writing = result.catch(() => {});
    return result;
  }

  /** A query that runs beside writers may miss a step and yet see a later one. */
  async #readAgain(): Promise<ReadonlyMap<string, Entry>> {
    const missed = { partition: this.#partition, sort: sortOf(this.#steps + 1) };
    if (await this.#log.get(missed)) return this.read();
    throw new Error(`The store has lost step ${missed.sort} of ${this.#partition}.`);
  }

  async #commit(decide: (entries: ReadonlyMap<string, Entry>) => Change<Entry> | undefined) {
    for (;;) {
      await this.read();
      const step = this.#steps + 1;
      const change = decide(this.#entries);
      if (!change) return undefined;
      const touched = [...(change.put ?? []).map(({ id }) => id), ...(change.remove ?? [])];
      const before = touched.flatMap((id) => this.#entries.get(id) ?? []);
      if (!(await this.#append(step, change))) continue;
      this.#apply(step, change);
      if (step % STEPS_PER_SNAPSHOT === 0) await this.#saveSnapshot();
      return before;
    }
  }

  async #append(step: number, change: Change<Entry>): Promise<boolean> {
    const writer = crypto.randomUUID();
    const fits = Buffer.byteLength(JSON.stringify(change)) < MAX_ITEM_BYTES / 2;
    const data = fits ? { writer, change } : { writer, document: await saveDocument(this.#store, change) };
    const key = { partition: this.#partition, sort: sortOf(step) };
    if (await this.#log.put({ ...key, version: 1, data }, { version: 0 })) return true;
    // A write that was sent twice is refused by its own first copy.
    return (await this.#log.get(key))?.data.writer === writer;
  }

  #apply(step: number, { put = [], remove = [] }: Change<Entry>): void {
    if (step <= this.#steps) return;
    for (const entry of put) this.#entries.set(entry.id, entry);
    for (const id of remove) this.#entries.delete(id);
    this.#steps = step;
    this.#derived.clear();
  }

  async #restore(): Promise<void> {
    const text = await this.#store.blobs.get(this.#snapshotKey);
    if (text === undefined || this.#steps > 0) return;
    const { steps, entries }: Snapshot<Entry> = JSON.parse(text);
    this.#entries = new Map(entries.map((entry) => [entry.id, entry]));
    this.#steps = steps;
    this.#derived.clear();
  }

  /** Any snapshot is a sound place to start from, so a lost or overtaken one costs only time. */
  async #saveSnapshot(): Promise<void> {
    const snapshot: Snapshot<Entry> = { steps: this.#steps, entries: [...this.#entries.values()] };
    await this.#store.blobs.put(this.#snapshotKey, JSON.stringify(snapshot)).catch(() => {});
  }
}
