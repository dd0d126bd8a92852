import type { Table } from "#pipeline/ports";
import { recordsOf, updateRecord } from "#pipeline/records";
import { defineRecords } from "../documents/etags";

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

export const subscriptions = defineRecords<Subscription>("subscription", "subscriptions");

export const { key: subscriptionKey, find: getSubscription, list: listSubscriptions } = subscriptions;

/** Does nothing if the subscription has been deleted. */
export async function updateSubscription(table: Table, id: string, changes: Partial<Subscription>) {
  await updateRecord(
    recordsOf<Subscription>(table),
    subscriptionKey(id),
    (stored) => stored && { ...stored, ...changes },
  );
}
