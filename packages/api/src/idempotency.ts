import type { Context as Http } from "hono";
import { fingerprint } from "#core/data/fingerprint";
import type { Idempotency } from "#service/make-once";

/** Callers' keys are kept apart from those that the server makes for hooks. */
export function idempotencyOf({ req }: Http, body: unknown): Idempotency | undefined {
  const key = req.header("idempotency-key");
  return key ? { key: `caller ${key}`, fingerprint: fingerprint([req.path, body]) } : undefined;
}
