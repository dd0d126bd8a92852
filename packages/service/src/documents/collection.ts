import type { Services, Table } from "#pipeline/ports";
import { invalid } from "../refusal";
import { deleteDocuments, loadDocuments, saveDocument } from "./blobs";
import { Catalog } from "./catalog";

export interface Filed {
  id: string;
  /** Epoch milliseconds. */
  created_at: number;
  updated_at: number;
  /** The address of its document. A folder has none. */
  document?: string;
}

export interface Loaded<Entry, Document> {
  entry: Entry;
  document: Document;
}

type Entries<Entry> = ReadonlyMap<string, Entry>;

/** A caller may choose an id, to keep the ones that a project already has. */
export function refuseBadId(id: string): void {
  if (/^[\w-]{1,100}$/.test(id) && id !== "root") return;
  const message = `The id "${id}" cannot be used. An id has 1 to 100 letters, digits, "_" or "-", and is not "root".`;
  throw invalid([{ path: ["id"], message }], "path");
}

/**
 * Documents, each listed by an entry in a catalog. A document is written before its entry, and the one that it
 * replaces is deleted last, so a crash can leave behind only a document that nothing points at.
 */
export class Collection<Entry extends Filed, Document> {
  readonly catalog: Catalog<Entry>;
  readonly #services: Services;

  constructor(services: Services, name: string) {
    this.#services = services;
    this.catalog = new Catalog(services, name);
  }

  /** The chosen entries that have documents, with them. */
  async load(choose: (entries: Entries<Entry>) => Entry[]): Promise<Loaded<Entry, Document>[]> {
    const documents = new Map<string, Document | undefined>();
    // A document may be replaced between the reading of its entry and of itself.
    for (;;) {
      const chosen = choose(await this.catalog.read());
      const unread = chosen.flatMap(({ document }) => (document && !documents.has(document) ? document : []));
      const read = await loadDocuments<Document>(this.#services, unread);
      for (const [index, address] of unread.entries()) documents.set(address, read[index]);
      if (read.includes(undefined)) continue;
      return chosen.flatMap((entry) => {
        if (!entry.document) return [];
        const document = documents.get(entry.document);
        if (document === undefined) throw new Error(`The store has lost the document of ${entry.id}.`);
        return [{ entry, document }];
      });
    }
  }

  async get(id: string): Promise<Loaded<Entry, Document> | undefined> {
    const [found] = await this.load((entries) => [id].flatMap((one) => entries.get(one) ?? []));
    return found;
  }

  /**
   * Makes or changes a document, starting again if another writer came between. `list` gives its entry and any
   * others that must change with it, and may refuse by throwing.
   */
  async edit(
    id: string,
    make: (current: Document | undefined) => Document | Promise<Document>,
    list: (filed: Filed, document: Document, entries: Entries<Entry>) => Entry[],
  ): Promise<Loaded<Filed, Document>> {
    refuseBadId(id);
    for (;;) {
      const current = await this.get(id);
      const document = await make(current?.document);
      const address = await saveDocument(this.#services, document);
      const now = this.#services.now();
      const entry = { id, created_at: current?.entry.created_at ?? now, updated_at: now, document: address };
      const replaced = await this.catalog.change((entries) =>
        entries.get(id)?.document === current?.entry.document
          ? { put: list(entry, document, entries) }
          : undefined,
      );
      await this.#discard(replaced ?? [entry]);
      if (replaced) return { entry, document };
    }
  }

  async remove(choose: (entries: Entries<Entry>) => string[]): Promise<void> {
    await this.#discard((await this.catalog.change((entries) => ({ remove: choose(entries) }))) ?? []);
  }

  #discard(entries: Filed[]): Promise<void> {
    return deleteDocuments(
      this.#services,
      entries.flatMap(({ document }) => document ?? []),
    );
  }
}

/** Each table has one instance of a collection, since that holds its catalog. */
export function defineCollection<Entry extends Filed, Document>(name: string) {
  const instances = new WeakMap<Table, Collection<Entry, Document>>();
  return (services: Services): Collection<Entry, Document> => {
    const collection = instances.get(services.table) ?? new Collection<Entry, Document>(services, name);
    instances.set(services.table, collection);
    return collection;
  };
}
