import pMap from "p-map";
import { FAN_OUT, type Key, type Store } from "#pipeline/ports";

/** Small documents are items, which can be read a hundred to a request. Larger ones are blobs. */
const MAX_ITEM_DOCUMENT_BYTES = 64_000;
const BLOB_PREFIX = "documents/";

const isBlob = (address: string) => address.startsWith(BLOB_PREFIX);
const keyOf = (address: string): Key => ({ partition: `document#${address}`, sort: "0" });

/** Stores a value of any size, never to be changed, and gives its address. */
export async function saveDocument({ table, blobs }: Store, document: unknown): Promise<string> {
  const text = JSON.stringify(document);
  const isSmall = Buffer.byteLength(text) <= MAX_ITEM_DOCUMENT_BYTES;
  const address = isSmall ? crypto.randomUUID() : `${BLOB_PREFIX}${crypto.randomUUID()}.json`;
  if (isSmall) await table.put({ ...keyOf(address), version: 1, data: document });
  else await blobs.put(address, text);
  return address;
}

/** In the order of the addresses. Undefined stands for one that has been deleted. */
export async function loadDocuments<Document>(
  { table, blobs }: Store,
  addresses: string[],
): Promise<(Document | undefined)[]> {
  const found = new Map<string, unknown>();
  const small = addresses.filter((address) => !isBlob(address));
  const readItems = async () => {
    const items = await table.getMany(small.map(keyOf));
    for (const [index, address] of small.entries()) found.set(address, items[index]?.data);
  };
  const readBlob = async (address: string) => {
    const text = await blobs.get(address);
    if (text !== undefined) found.set(address, JSON.parse(text));
  };
  await Promise.all([readItems(), pMap(addresses.filter(isBlob), readBlob, { concurrency: FAN_OUT })]);
  return addresses.map((address) => found.get(address) as Document | undefined);
}

/** For a document that is never deleted while something points at it. */
export async function loadDocument<Document>(store: Store, address: string): Promise<Document> {
  const [document] = await loadDocuments<Document>(store, [address]);
  if (document === undefined) throw new Error(`The store has lost the document ${address}.`);
  return document;
}

export async function deleteDocuments({ table, blobs }: Store, addresses: string[]): Promise<void> {
  const remove = (address: string): Promise<unknown> =>
    isBlob(address) ? blobs.delete(address) : table.delete(keyOf(address));
  await pMap(addresses, remove, { concurrency: FAN_OUT });
}
