import type { Key, Store } from "#pipeline/ports";
import { readAll, recordsOf } from "#pipeline/records";
import { type ConversationSummary, type StoredConversation, summaryOf } from "./documents";

/** Summaries are kept in the order in which the conversations started. */
const BY_START = "conversations";

/** Where a conversation's summary and blob are. Writing it is what makes the conversation exist. */
const pointerKey = (id: string): Key => ({ partition: `conversation#${id}`, sort: "position" });
const blobKey = (position: string) => `conversations/${position}`;
const stamp = (unixSeconds: number) => String(Math.floor(unixSeconds)).padStart(16, "0");

async function positionOf({ table }: Store, id: string): Promise<string | undefined> {
  return (await recordsOf<string>(table).get(pointerKey(id)))?.data;
}

async function removeAt({ table, blobs }: Store, position: string): Promise<void> {
  await table.delete({ partition: BY_START, sort: position });
  await blobs.delete(blobKey(position));
}

const isOver = ({ status }: StoredConversation) => status === "done" || status === "failed";

/**
 * False when one with its id is there already, unless that was stored before it was over. The pointer comes last, so
 * a repeat mends a write that was cut off.
 */
export async function addConversation(store: Store, conversation: StoredConversation): Promise<boolean> {
  const { conversation_id: id, metadata } = conversation;
  const earlier = await readConversation(store, id);
  if (earlier && (isOver(earlier) || !isOver(conversation))) return false;
  if (earlier) await deleteConversation(store, id);
  const position = `${stamp(metadata.start_time_unix_secs)}-${id}`;
  await store.blobs.put(blobKey(position), JSON.stringify(conversation));
  await store.table.put({ partition: BY_START, sort: position, version: 1, data: summaryOf(conversation) });
  if (await store.table.put({ ...pointerKey(id), version: 1, data: position }, { version: 0 })) return true;
  if ((await positionOf(store, id)) !== position) await removeAt(store, position);
  return false;
}

export async function readConversation(store: Store, id: string): Promise<StoredConversation | undefined> {
  const position = await positionOf(store, id);
  const text = position && (await store.blobs.get(blobKey(position)));
  return text ? JSON.parse(text) : undefined;
}

/** False when there was none. */
export async function deleteConversation(store: Store, id: string): Promise<boolean> {
  const position = await positionOf(store, id);
  if (!position) return false;
  await removeAt(store, position);
  await store.table.delete(pointerKey(id));
  return true;
}

interface Span {
  /** A position that an earlier listing gave. */
  cursor?: string;
  /** Unix seconds, both inclusive. */
  from?: number;
  until?: number;
}

/** Newest first, each with its position. */
export async function* listConversations(
  { table }: Store,
  { cursor, from = 0, until }: Span,
): AsyncGenerator<[string, ConversationSummary]> {
  const after = cursor ?? (until === undefined ? undefined : stamp(until + 1));
  const query = { partition: BY_START, after, descending: true, limit: 200 };
  for await (const { sort, data } of readAll(recordsOf<ConversationSummary>(table), query)) {
    if (data.start_time_unix_secs < from) return;
    yield [sort, data];
  }
}
