import { createHmac } from "node:crypto";
import type { JsonObject } from "../data/json";
import { looksRandom } from "./guess";
import { referencesIn, secretNameOf } from "./places";

const sign = (key: string, text: string, length: number) =>
  createHmac("sha256", key).update(`rehearse digest ${text}`).digest("hex").slice(0, length);

/**
 * Tells whether a secret has changed, and nothing else of it. A token too long to guess gets 16 bits that are the same
 * on any machine. Any other value could be found by trying, so its digest is `KEY-VALUE` under a key that no report holds.
 */
export function digestOf(value: string, key?: string): string | undefined {
  if (looksRandom(value, 20)) return sign("", value, 4);
  return key && `${sign(key, "", 4)}-${sign(key, `of ${value}`, 8)}`;
}

/** ElevenLabs' references have no field for a digest, so a server ends the names that it gives with one. */
export const nameWithDigest = (name: string, digest: string | undefined) => `${name}.d_${digest}`;

export function digestIn(reference: JsonObject): string | undefined {
  if (typeof reference.digest === "string") return reference.digest;
  return /\.d_([\da-f-]+)$/.exec(secretNameOf(reference) ?? "")?.[1];
}

/** False where it cannot be known: one has no digest, or the two were made under different keys. */
export function hasChanged(before: string | undefined, after: string | undefined): boolean {
  if (!before || !after) return false;
  const [earlierKey, laterKey] = [before, after].map((digest) => /^(\w+)-/.exec(digest)?.[1]);
  return earlierKey && laterKey && earlierKey !== laterKey ? false : before !== after;
}

/** A copy in which each reference to one of these values carries its digest. */
export function withDigests<Document>(
  original: Document,
  values: ReadonlyMap<string, string>,
  key?: string,
): Document {
  const document = structuredClone(original);
  for (const [reference] of referencesIn(document)) {
    const value = typeof reference.secret === "string" ? values.get(reference.secret) : undefined;
    const digest = value === undefined ? undefined : digestOf(value, key);
    if (digest) reference.digest = digest;
  }
  return document;
}
