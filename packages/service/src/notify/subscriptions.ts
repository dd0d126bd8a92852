import type { Key, Table } from "#pipeline/ports";
import { readAll, recordsOf, updateRecord } from "#pipeline/records";

/** Someone who wants to hear when runs end. */
export interface Subscription {
  id: string;
  /** Without its query, which may hold a key. */
  url: string;
  encrypted_query?: string;
  /** Only the runs that this hook started. Without it, all of the server's. */
  hook_id?: string;
  enabled: boolean;
  /** Epoch milliseconds. */
  created_at: number;
  encrypted_secret: string;
}

export const subscriptionKey = (id: string): Key => ({ partition: "subscriptions", sort: id });

export async function getSubscription(table: Table, id: string): Promise<Subscription | undefined> {
  return (await recordsOf<Subscription>(table).get(subscriptionKey(id)))?.data;
}

/** Oldest first. */
export async function listSubscriptions(table: Table): Promise<Subscription[]> {
  const subscriptions: Subscription[] = [];
  const query = { partition: subscriptionKey("").partition };
  for await (const { data } of readAll(recordsOf<Subscription>(table), query)) subscriptions.push(data);
  return subscriptions;
}

/** Undefined when there is none with the id. */
export async function updateSubscription(table: Table, id: string, changes: Partial<Subscription>) {
  const records = recordsOf<Subscription>(table);
  return (await updateRecord(records, subscriptionKey(id), (stored) => stored && { ...stored, ...changes }))
    ?.data;
}
