import { createHmac, timingSafeEqual } from "node:crypto";
import * as z from "zod";
import { parseJson } from "#core/data/json";
import { refusal } from "#service/refusal";
import { parseOrRefuse } from "../read-request";
import { deployFields, type HookProtocol, ping } from "./hook-event";

const SIGNATURE_HEADER = "x-hub-signature-256";

const eventSchema = z.object({
  deployment_status: z.object({
    id: z.number().optional(),
    state: z.string(),
    environment_url: deployFields.url,
    target_url: deployFields.url,
    environment: deployFields.name,
  }),
  deployment: z.object({
    id: z.number().optional(),
    sha: deployFields.commit,
    ref: deployFields.name,
    environment: deployFields.name,
  }),
  repository: z.object({ full_name: deployFields.repository }).optional(),
});

function isSigned(body: Buffer, signature: string, secret: string): boolean {
  const expected = Buffer.from(`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  const given = Buffer.from(signature);
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** A new webhook on GitHub sends a form unless it is told otherwise. */
function jsonIn(body: Buffer): string {
  const text = body.toString();
  return text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text;
}

export const github: HookProtocol = {
  signatureHeader: SIGNATURE_HEADER,
  read({ headers, body }, secret) {
    if (!isSigned(body, headers[SIGNATURE_HEADER] ?? "", secret)) {
      throw refusal(
        "unauthorised",
        "invalid_signature",
        "The signature was not made with this hook's secret.",
      );
    }
    const type = headers["x-github-event"];
    if (type === "ping") return ping;
    if (type !== "deployment_status")
      return { kind: "ignored", reason: "Only deployment_status starts a run." };

    const event = parseOrRefuse(eventSchema, parseJson(jsonIn(body)));
    const { deployment_status: status, deployment, repository } = event;
    if (status.state !== "success")
      return { kind: "ignored", reason: "Only a successful deploy starts a run." };
    const deploy = {
      commit: deployment.sha,
      url: status.environment_url ?? status.target_url,
      environment: status.environment ?? deployment.environment,
      repository: repository?.full_name,
      ref: deployment.ref,
    };
    // X-GitHub-Delivery is not signed, so a replay could change it.
    return { kind: "deploy", identity: [deployment.id, status.id, deploy.repository, deploy.commit], deploy };
  },
};
