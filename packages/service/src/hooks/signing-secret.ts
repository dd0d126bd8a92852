import { randomBytes } from "node:crypto";
import * as z from "zod";
import type { Context } from "../context";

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
export function signingSecret({ secrets }: Context, ownerId: string, given?: string) {
  const secret = given ?? `whsec_${randomBytes(24).toString("base64")}`;
  return { secret, encrypted_secret: secrets.cipher.encrypt(secret, ownerId) };
}
