import * as z from "zod";
import type { Context } from "#service/context";
import { findHook, type Hook } from "#service/hooks/hook";
import { startHookRun } from "#service/hooks/start-hook-run";
import { refusal } from "#service/refusal";
import { github } from "../hooks/github";
import type { HookEvent } from "../hooks/hook-event";
import { standardWebhooks } from "../hooks/standard-webhooks";
import { route } from "../route";

const protocols = [standardWebhooks, github];

const answerSchema = z.union([
  z.object({
    state: z.enum(["running", "finished"]),
    run_id: z.string(),
    verdict: z.enum(["passed", "failed", "inconclusive"]).nullable(),
  }),
  z.object({ state: z.literal("ignored"), reason: z.string() }),
]);

function reasonToIgnore({ rule }: Hook, environment: string | undefined): string | undefined {
  if (!rule.enabled) return "The hook is turned off.";
  const wanted = rule.deploy_environments;
  // GitHub's environment names ignore letter case.
  if (!wanted || wanted.some((name) => name.toLowerCase() === environment?.toLowerCase())) return undefined;
  return `The hook takes only deploys to ${wanted.join(", ")}.`;
}

async function answer(context: Context, hook: Hook, event: HookEvent): Promise<z.infer<typeof answerSchema>> {
  if (event.kind === "ignored") return { state: "ignored", reason: event.reason };
  const reason = reasonToIgnore(hook, event.deploy.environment);
  if (reason) return { state: "ignored", reason };
  const { id, result } = await startHookRun(context, hook, event.identity, {
    ...event.deploy,
    hook_id: hook.id,
  });
  return { state: result ? "finished" : "running", run_id: id, verdict: result?.verdict ?? null };
}

export const hookEventRoute = route(
  "POST /v1/hooks/{id}/events",
  {
    summary: "Tell a hook of a deploy, signed with its secret. Repeating it tells how the run stands",
    access: "public",
    response: answerSchema,
  },
  async ({ context, params, http }) => {
    const headers = http.req.header();
    const protocol = protocols.find(({ signatureHeader }) => headers[signatureHeader]);
    if (!protocol) {
      const names = protocols.map(({ signatureHeader }) => signatureHeader).join(" or ");
      throw refusal(
        "unauthorised",
        "missing_signature",
        `Sign the request with the hook's secret, in ${names}.`,
      );
    }
    const hook = await findHook(context.services.table, params.id);
    if (!hook) throw refusal("not_found", "document_not_found", "There is no such hook.");
    const secret = context.secrets.cipher.decrypt(hook.encrypted_secret, hook.id);
    if (!secret) {
      const message = "The hook's secret was saved under another REHEARSE_SECRET_KEY. Give it a new one.";
      throw refusal("conflict", "unreadable_secret", message);
    }
    const body = Buffer.from(await http.req.arrayBuffer());
    return answer(context, hook, protocol.read({ headers, body }, secret));
  },
);
