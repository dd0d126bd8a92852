import { hash } from "node:crypto";
import { canonicalJson } from "./json";

/** A short hash of a value's content, whatever the order of its keys. */
export function fingerprint(value: unknown): string {
  return hash("sha256", canonicalJson(value)).slice(0, 16);
}
