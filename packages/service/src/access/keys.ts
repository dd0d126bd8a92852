import { hash, randomBytes } from "node:crypto";
import * as z from "zod";
import type { Key, Table } from "#pipeline/ports";
import { readAll, recordsOf } from "#pipeline/records";

export const keySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    access: z.enum(["read", "write"]),
    created_at_unix_secs: z.int().optional(),
    /** The key's last characters, to tell which one a pipeline holds. */
    ends_with: z.string().optional(),
  })
  .meta({ id: "Key" });

export const keyNameSchema = z.string().trim().min(1).max(100);

export type ApiKey = z.infer<typeof keySchema> & { hash: string };

/** Where a server's keys are: in its table, and the one that REHEARSE_API_KEY holds. */
export interface Keyring {
  table: Table;
  configured?: string;
}

export const CONFIGURED_KEY_ID = "key_environment";

const recordKey = (id: string): Key => ({ partition: "keys", sort: id });

/** Tokens are 256 random bits, so a fast hash is enough. */
export const newToken = () => randomBytes(32).toString("base64url");
export const hashOf = (token: string) => hash("sha256", token);

const idOf = (token: string) => `key_${hashOf(token).slice(0, 12)}`;

/** The token is returned here once, and stored nowhere. */
export async function createKey(table: Table, details: Pick<ApiKey, "name" | "access">) {
  const token = `rh_${newToken()}`;
  const key: ApiKey = {
    id: idOf(token),
    ...details,
    created_at_unix_secs: Math.floor(Date.now() / 1000),
    ends_with: token.slice(-4),
    hash: hashOf(token),
  };
  await table.put({ ...recordKey(key.id), version: 1, data: key });
  return { key, token };
}

export async function getKey({ table, configured }: Keyring, id: string): Promise<ApiKey | undefined> {
  if (id !== CONFIGURED_KEY_ID) return (await recordsOf<ApiKey>(table).get(recordKey(id)))?.data;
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
  const keys = configured ? [configured] : [];
  const stored = readAll(recordsOf<ApiKey>(keyring.table), { partition: recordKey("").partition });
  for await (const { data } of stored) keys.push(data);
  return keys.sort((a, b) => (a.created_at_unix_secs ?? 0) - (b.created_at_unix_secs ?? 0));
}

/** False when no stored key has the id. Its dashboard sessions end with it. */
export function revokeKey(table: Table, id: string): Promise<boolean> {
  return table.delete(recordKey(id), { version: 1 });
}
