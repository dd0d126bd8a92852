import { isDeepStrictEqual } from "node:util";
import pMap from "p-map";
import { groupBy } from "#core/data/group-by";
import { FAN_OUT, MAX_ITEM_BYTES, type Store } from "#pipeline/ports";
import { type Records, readAll, recordsOf } from "#pipeline/records";
import { deleteDocuments, loadDocuments, saveDocument } from "./blobs";

export interface Change<Entry> {
  put?: Entry[];
  remove?: string[];
}

/** One step of the log. A change too large for an item is a document. */
type Step<Entry> = { writer: string } & ({ change: Change<Entry> } | { document: string });

/** A step that still shows an entry which a later step removed. */
type Trace = [step: number, id: string];

interface Snapshot<Entry> {
  steps: number;
  entries: Entry[];
  /** A snapshot without these cannot tell what a removal must erase, and is passed over. */
  history?: { putIn: [id: string, steps: number[]][]; traces: Trace[] };
}

/** About the most that a new process has to read of the log. */
const STEPS_PER_SNAPSHOT = 250;

const sortOf = (step: number) => String(step).padStart(12, "0");

/**
 * A set of small entries that each process holds in memory, and keeps current with one query of a log.
 * A change takes the log's next number by a conditional write. So changes are atomic and have one order,
 * however many entries they touch and however many processes make them. Steps are never deleted, since a writer
 * that is behind could otherwise take a number again. But a removed entry is erased from the steps that put it.
 */
export class Catalog<Entry extends { id: string }> {
  readonly #store: Store;
  readonly #log: Records<Step<Entry>>;
  readonly #partition: string;
  readonly #snapshotKey: string;
  readonly #onErase: (erased: Entry[]) => Promise<void>;
  #entries = new Map<string, Entry>();
  #steps = 0;
  #putIn = new Map<string, number[]>();
  #traces = new Set<Trace>();
  #isSnapshotOutdated = false;
  #derived = new Map<unknown, unknown>();
  #writing: Promise<unknown> = Promise.resolve();

  /** `onErase` deletes what removed entries point at, while the log still shows them. */
  constructor(store: Store, name: string, onErase: (erased: Entry[]) => Promise<void> = async () => {}) {
    this.#onErase = onErase;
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
      const change = "change" in data ? data.change : (await this.#readStep(Number(sort))).change;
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
    return this.#inTurn(() => this.#commit(decide));
  }

  /** Erases the removed entries that their remover did not, as when it crashed. */
  eraseRemoved(): Promise<void> {
    return this.#inTurn(() => this.read().then(() => this.#erase()));
  }

  #inTurn<Result>(write: () => Promise<Result>): Promise<Result> {
    const result = this.#writing.then(write);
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
      // The change stands whatever becomes of these, and `eraseRemoved` makes up for them.
      if (change.remove?.length) await this.#erase().catch(() => {});
      if (step % STEPS_PER_SNAPSHOT === 0) await this.#saveSnapshot().catch(() => {});
      return before;
    }
  }

  async #append(step: number, change: Change<Entry>): Promise<boolean> {
    const writer = crypto.randomUUID();
    const data = await this.#stepOf(writer, change);
    const key = { partition: this.#partition, sort: sortOf(step) };
    if (await this.#log.put({ ...key, version: 1, data }, { version: 0 })) return true;
    // A write that was sent twice is refused by its own first copy.
    if ((await this.#log.get(key))?.data.writer === writer) return true;
    await this.#discard(data);
    return false;
  }

  async #stepOf(writer: string, change: Change<Entry>): Promise<Step<Entry>> {
    const fits = Buffer.byteLength(JSON.stringify(change)) < MAX_ITEM_BYTES / 2;
    return fits ? { writer, change } : { writer, document: await saveDocument(this.#store, change) };
  }

  async #discard(step: Step<Entry>): Promise<void> {
    if ("document" in step) await deleteDocuments(this.#store, [step.document]);
  }

  /** A step's document is replaced when an entry is erased from it, perhaps between the two reads. */
  async #readStep(step: number) {
    for (let versionTried = 0; ; ) {
      const item = await this.#log.get({ partition: this.#partition, sort: sortOf(step) });
      if (!item || item.version === versionTried)
        throw new Error(`The store has lost step ${sortOf(step)} of ${this.#partition}.`);
      const { data } = item;
      const [change] =
        "change" in data ? [data.change] : await loadDocuments<Change<Entry>>(this.#store, [data.document]);
      if (change) return { item, change };
      versionTried = item.version;
    }
  }

  async #erase(): Promise<void> {
    const traces = [...this.#traces];
    await pMap(
      groupBy(traces, ([step]) => step),
      ([step, ofStep]) => this.#eraseFrom(step, new Set(ofStep.map(([, id]) => id))),
      { concurrency: FAN_OUT },
    );
    for (const trace of traces) this.#traces.delete(trace);
    this.#isSnapshotOutdated ||= traces.length > 0 && this.#steps >= STEPS_PER_SNAPSHOT;
    if (this.#isSnapshotOutdated) await this.#saveSnapshot();
  }

  /** A reader that has not seen the step yet ends in the same state, since the removal is further on in the log. */
  async #eraseFrom(step: number, ids: Set<string>): Promise<void> {
    for (;;) {
      const { item, change } = await this.#readStep(step);
      if (!change.put?.some(({ id }) => ids.has(id))) return;
      await this.#onErase(change.put.filter(({ id }) => ids.has(id)));
      const put = change.put.filter(({ id }) => !ids.has(id));
      const data = await this.#stepOf(item.data.writer, { ...change, put });
      const { version } = item;
      // A write that was sent twice is refused by its own first copy.
      const isOurs =
        (await this.#log.put({ ...item, version: version + 1, data }, { version })) ||
        isDeepStrictEqual((await this.#log.get(item))?.data, data);
      await this.#discard(isOurs ? item.data : data);
      if (isOurs) return;
    }
  }

  #apply(step: number, { put = [], remove = [] }: Change<Entry>): void {
    if (step <= this.#steps) return;
    for (const entry of put) {
      this.#entries.set(entry.id, entry);
      const steps = this.#putIn.get(entry.id) ?? [];
      this.#putIn.set(entry.id, steps);
      steps.push(step);
    }
    for (const id of remove) {
      this.#entries.delete(id);
      for (const earlier of this.#putIn.get(id) ?? []) this.#traces.add([earlier, id]);
      this.#putIn.delete(id);
    }
    this.#steps = step;
    this.#derived.clear();
  }

  async #restore(): Promise<void> {
    const text = await this.#store.blobs.get(this.#snapshotKey);
    if (text === undefined || this.#steps > 0) return;
    const { steps, entries, history }: Snapshot<Entry> = JSON.parse(text);
    this.#isSnapshotOutdated = !history;
    if (!history) return;
    this.#putIn = new Map(history.putIn);
    this.#traces = new Set(history.traces);
    this.#entries = new Map(entries.map((entry) => [entry.id, entry]));
    this.#steps = steps;
    this.#derived.clear();
  }

  /** Any snapshot is a sound place to start from, so a lost or overtaken one costs only time. */
  async #saveSnapshot(): Promise<void> {
    const history = { putIn: [...this.#putIn], traces: [...this.#traces] };
    const snapshot: Snapshot<Entry> = { steps: this.#steps, entries: [...this.#entries.values()], history };
    await this.#store.blobs.put(this.#snapshotKey, JSON.stringify(snapshot));
    this.#isSnapshotOutdated = false;
  }
}
