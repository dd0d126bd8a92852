import { createHmac, timingSafeEqual } from "node:crypto";

/** ElevenLabs' SDK allows the same age. It sets no limit on the future, which would let a delivery be replayed. */
const MAX_AGE_MS = 30 * 60_000;
const MAX_CLOCK_LEAD_MS = 5 * 60_000;

/** What is wrong with an `ElevenLabs-Signature` header, or undefined when it vouches for the body. */
export function signatureFault(
  header: string,
  body: Uint8Array,
  secret: string,
  now: number,
): string | undefined {
  const parts = header.split(",").map((part) => part.trim());
  const timestamp = parts.find((part) => /^t=\d{1,12}$/.test(part))?.slice(2);
  const signatures = parts.filter((part) => /^v0=[0-9a-f]{64}$/i.test(part)).map((part) => part.slice(3));
  if (!timestamp || signatures.length === 0)
    return "The ElevenLabs-Signature header must be t=SECONDS,v0=HEX.";
  const expected = createHmac("sha256", secret).update(`${timestamp}.`).update(body).digest();
  if (!signatures.some((hex) => timingSafeEqual(Buffer.from(hex, "hex"), expected))) {
    return "The signature does not fit the body and the webhook's secret.";
  }
  const age = now - Number(timestamp) * 1000;
  if (age > MAX_AGE_MS) return "The signature is more than 30 minutes old.";
  return age < -MAX_CLOCK_LEAD_MS ? "The signature's time is more than 5 minutes in the future." : undefined;
}
