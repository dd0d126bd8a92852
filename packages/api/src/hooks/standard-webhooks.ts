import { Webhook, WebhookVerificationError } from "standardwebhooks";
import * as z from "zod";
import { parseJson } from "#core/data/json";
import { refusal } from "#service/refusal";
import { parseOrRefuse } from "../read-request";
import { deployFields, type HookProtocol, ping } from "./hook-event";

const detailsSchema = z.object({
  commit: deployFields.commit,
  deploy_url: deployFields.url,
  environment: deployFields.name,
  repository: deployFields.repository,
  ref: deployFields.name,
});

/** The specification puts an event's details under `data`. A shell script may as well leave them at the top. */
const payloadSchema = detailsSchema.extend({ type: z.string().optional(), data: detailsSchema.optional() });

/** https://www.standardwebhooks.com */
export const standardWebhooks: HookProtocol = {
  signatureHeader: "webhook-signature",
  read({ headers, body }, secret) {
    try {
      new Webhook(secret).verify(body, headers, { jsonParse: false });
    } catch (error) {
      if (!(error instanceof WebhookVerificationError)) throw error;
      throw refusal("unauthorised", "invalid_signature", `The signature was refused: ${error.message}.`);
    }
    const { type, data, ...top } = parseOrRefuse(payloadSchema, parseJson(body.toString() || "{}"));
    if (type === "ping") return ping;
    if (/fail|error|cancel/i.test(type ?? ""))
      return { kind: "ignored", reason: "The deploy did not succeed." };
    const { deploy_url: url, ...details } = { ...top, ...data };
    return { kind: "deploy", identity: headers["webhook-id"], deploy: { ...details, url } };
  },
};
