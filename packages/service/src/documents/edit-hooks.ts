import * as z from "zod";
import type { Context } from "../context";
import { checkRule } from "../hooks/check-rule";
import { type Hook, type HookRule, hookRuleSchema, hooks } from "../hooks/hook";
import { signingSecret } from "../hooks/signing-secret";
import { createOnce, type Idempotency } from "../make-once";
import { subscriptions } from "../notify/subscriptions";
import type { Dependents } from "../schemas/dependents";
import { unixSeconds } from "../schemas/shared";
import { findDependents } from "./dependents";
import type { Expected, WithEtag } from "./etags";

export const assignedSchema = z.object({
  id: z.string(),
  url: z.string(),
  created_at_unix_secs: z.int(),
  etag: z.string(),
});
export const hookSchema = hookRuleSchema.extend(assignedSchema.shape).meta({ id: "Hook" });
export type HookView = z.infer<typeof hookSchema>;

/** `server` is where deploys reach this server. */
export function viewHook(server: string, { id, rule, created_at, etag }: WithEtag<Hook>): HookView {
  return {
    id,
    url: `${server}/v1/hooks/${id}/events`,
    ...rule,
    created_at_unix_secs: unixSeconds(created_at),
    etag,
  };
}

export async function createHook(
  context: Context,
  { secret: given, ...rule }: HookRule & { secret?: string },
  idempotency?: Idempotency,
) {
  const { table, now } = context.services;
  const secretOf = (id: string) => signingSecret(context, id, given, idempotency);
  return createOnce(context, idempotency, {
    prefix: "hook",
    async write(id) {
      await checkRule(context, rule);
      const { secret, encrypted_secret } = secretOf(id);
      return { hook: await hooks.add(table, id, { id, rule, created_at: now(), encrypted_secret }), secret };
    },
    get: async (id) => ({ hook: await hooks.get(table, id), secret: secretOf(id).secret }),
  });
}

export async function replaceRule(context: Context, id: string, rule: HookRule, expected?: Expected) {
  const { table } = context.services;
  // That it has changed or gone is the news, whatever else is wrong with the rule.
  await hooks.get(table, id, expected);
  if (rule.enabled) await checkRule(context, rule);
  return hooks.update(table, id, { rule }, expected);
}

export async function renewHookSecret(context: Context, id: string, given?: string, expected?: Expected) {
  const { secret, encrypted_secret } = signingSecret(context, id, given);
  return { hook: await hooks.update(context.services.table, id, { encrypted_secret }, expected), secret };
}

/** Its subscriptions go with it. */
export async function deleteHook(
  { services }: Context,
  id: string,
  expected?: Expected,
): Promise<Dependents> {
  await hooks.remove(services.table, id, expected);
  const dependents = await findDependents(services, "hook", [id]);
  await Promise.all(
    dependents.map((subscription) => services.table.delete(subscriptions.key(subscription.id))),
  );
  return { dependents };
}
