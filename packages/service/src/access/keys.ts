import { hash, randomBytes } from "node:crypto";
import * as z from "zod";
import type { Table } from "#pipeline/ports";
import type { Context } from "../context";
import { defineRecords, type Expected } from "../documents/etags";
import { createOnce, type Idempotency, secretBytes } from "../make-once";
import { refusal } from "../refusal";
import { unixSeconds } from "../schemas/shared";

export const keySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    access: z.enum(["read", "write"]),
    created_at_unix_secs: z.int().optional(),
    /** The key's last characters, to tell which one a pipeline holds. */
    ends_with: z.string().optional(),
    etag: z.string().optional(),
  })
  .meta({ id: "Key" });

export const keyNameSchema = z.string().trim().min(1).max(100);

export type ApiKey = z.infer<typeof keySchema> & { hash: string };

/** Where a server's keys are: in its table, and the one that REHEARSE_API_KEY holds. */
export interface Keyring {
  table: Table;
  configured?: string;
}

const CONFIGURED_KEY_ID = "key_environment";

const keys = defineRecords<ApiKey>("key", "keys");

/** Tokens are 256 random bits, so a fast hash is enough. */
export const newToken = () => randomBytes(32).toString("base64url");
export const hashOf = (token: string) => hash("sha256", token);

const idOf = (token: string) => `key_${hashOf(token).slice(0, 12)}`;

type Details = Pick<ApiKey, "name" | "access">;

/** Parsing a key with its public schema leaves the hash out. */
export const viewKey = (key: ApiKey) => keySchema.parse(key);

/** The token is returned here once, and stored nowhere. */
export async function createKey(table: Table, details: Details, token = `rh_${newToken()}`) {
  const key: ApiKey = {
    id: idOf(token),
    ...details,
    created_at_unix_secs: unixSeconds(Date.now()),
    ends_with: token.slice(-4),
    hash: hashOf(token),
  };
  return { key: await keys.add(table, key.id, key), token };
}

export async function issueKey(context: Context, details: Details, idempotency?: Idempotency) {
  const { table } = context.services;
  const tokenOf = (id: string) => `rh_${secretBytes(context, idempotency, id).toString("base64url")}`;
  const { key, token } = await createOnce(context, idempotency, {
    prefix: "key",
    write: (id) => createKey(table, details, tokenOf(id)),
    get: async (id) => ({ key: await keys.get(table, idOf(tokenOf(id))), token: tokenOf(id) }),
  });
  return { ...viewKey(key), key: token };
}

export async function getKey({ table, configured }: Keyring, id: string): Promise<ApiKey | undefined> {
  if (id !== CONFIGURED_KEY_ID) return keys.find(table, id);
  return configured ? { id, name: "REHEARSE_API_KEY", access: "write", hash: hashOf(configured) } : undefined;
}

/** Never cached, so that a revoked key stops at once. Only hashes are compared, so timing tells nothing of a token. */
export async function findKey(keyring: Keyring, token: string): Promise<ApiKey | undefined> {
  for (const id of [CONFIGURED_KEY_ID, idOf(token)]) {
    const key = await getKey(keyring, id);
    if (key?.hash === hashOf(token)) return key;
  }
  return undefined;
}

/** The configured key, and then the stored ones, oldest first. */
export async function listKeys(keyring: Keyring): Promise<ApiKey[]> {
  const configured = await getKey(keyring, CONFIGURED_KEY_ID);
  const all = [...(configured ? [configured] : []), ...(await keys.list(keyring.table))];
  return all.sort((a, b) => (a.created_at_unix_secs ?? 0) - (b.created_at_unix_secs ?? 0));
}

/** Its dashboard sessions end with it. */
export async function revokeKey(table: Table, id: string, expected?: Expected): Promise<void> {
  if (id !== CONFIGURED_KEY_ID) return keys.remove(table, id, expected);
  const message = "This key comes from REHEARSE_API_KEY. Change or unset that to revoke it.";
  throw refusal("conflict", "key_not_stored", message);
}
