import * as z from "zod";
import type { Context } from "../context";
import { type Idempotency, secretBytes } from "../make-once";

/** Standard Webhooks' form: 24 to 64 bytes. */
const signingSecretSchema = z
  .string()
  .trim()
  .refine(
    (text) => /^whsec_.{32,88}$/.test(text) && z.base64().safeParse(text.slice("whsec_".length)).success,
    "Give whsec_ and then 24 to 64 bytes in base64, or leave it out to have one made",
  );

export const newSecretSchema = z.strictObject({ secret: signingSecretSchema.optional() });

/** The secret of a hook or subscription, to be shown once, and its form at rest. */
export function signingSecret(context: Context, ownerId: string, given?: string, idempotency?: Idempotency) {
  const secret =
    given ?? `whsec_${secretBytes(context, idempotency, ownerId).subarray(0, 24).toString("base64")}`;
  return { secret, encrypted_secret: context.secrets.cipher.encrypt(secret, ownerId) };
}
