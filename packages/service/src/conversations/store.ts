import type { Key, Store } from "#pipeline/ports";
import { readAll, recordsOf } from "#pipeline/records";
import { type Expected, etagOfItem, refuseStale, Tagged } from "../documents/etags";
import { notFound } from "../refusal";
import { type ConversationSummary, type StoredConversation, summaryOf } from "./documents";

/** Summaries are kept in the order in which the conversations started. */
const BY_START = "conversations";

/** Where a conversation's summary and blob are. Writing it is what makes the conversation exist. */
const pointerKey = (id: string): Key => ({ partition: `conversation#${id}`, sort: "position" });
const blobKey = (position: string) => `conversations/${position}`;
const stamp = (unixSeconds: number) => String(Math.floor(unixSeconds)).padStart(16, "0");

const pointerOf = ({ table }: Store, id: string) => recordsOf<string>(table).get(pointerKey(id));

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
  const replaced = await pointerOf(store, id);
  const earlier = await readConversation(store, id);
  if (earlier && (isOver(earlier.value) || !isOver(conversation))) return false;
  const position = `${stamp(metadata.start_time_unix_secs)}-${id}`;
  await store.blobs.put(blobKey(position), JSON.stringify(conversation));
  await store.table.put({ partition: BY_START, sort: position, version: 1, data: summaryOf(conversation) });
  if (replaced && replaced.data !== position) await removeAt(store, replaced.data);
  const version = replaced?.version ?? 0;
  if (await store.table.put({ ...pointerKey(id), version: version + 1, data: position }, { version }))
    return true;
  if ((await pointerOf(store, id))?.data !== position) await removeAt(store, position);
  return false;
}

export async function readConversation(
  store: Store,
  id: string,
): Promise<Tagged<StoredConversation> | undefined> {
  const pointer = await pointerOf(store, id);
  const text = pointer && (await store.blobs.get(blobKey(pointer.data)));
  return text ? new Tagged(JSON.parse(text), etagOfItem(pointer)) : undefined;
}

/** The pointer goes last, so a repeat finishes a deletion that was cut off. */
export async function deleteConversation(store: Store, id: string, expected?: Expected): Promise<void> {
  for (;;) {
    const pointer = await pointerOf(store, id);
    refuseStale(expected, pointer && etagOfItem(pointer), "conversation", id);
    if (!pointer) throw notFound("conversation", id);
    const { version } = pointer;
    // This write settles a race with one that replaces the conversation.
    if (!(await store.table.put({ ...pointer, version: version + 1 }, { version }))) continue;
    await removeAt(store, pointer.data);
    await store.table.delete(pointerKey(id), { version: version + 1 });
    return;
  }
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
