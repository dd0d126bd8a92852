import type { Context as Http } from "hono";
import * as z from "zod";
import { newId } from "#pipeline/ids";
import type { Context } from "#service/context";
import { checkRule } from "#service/hooks/check-rule";
import { getHook, type Hook, hookKey, hookRuleSchema, listHooks, updateHook } from "#service/hooks/hook";
import { newSecretSchema, signingSecret } from "#service/hooks/signing-secret";
import { listSubscriptions, subscriptionKey } from "#service/notify/subscriptions";
import { route } from "../route";

const assignedSchema = z.object({ id: z.string(), url: z.string(), created_at_unix_secs: z.int() });
const hookSchema = hookRuleSchema.extend(assignedSchema.shape).meta({ id: "Hook" });
export type HookView = z.infer<typeof hookSchema>;
const withSecretSchema = hookSchema.extend({ secret: z.string() });

function viewOf({ settings }: Context, http: Http, { id, rule, created_at }: Hook): HookView {
  const server = settings.publicUrl ?? new URL(http.req.url).origin;
  const url = `${server}/v1/hooks/${id}/events`;
  return { id, url, ...rule, created_at_unix_secs: Math.floor(created_at / 1000) };
}

export const hookRoutes = [
  route(
    "GET /v1/hooks",
    { summary: "List hooks", response: z.object({ hooks: z.array(hookSchema) }) },
    async ({ context, http }) => ({
      hooks: (await listHooks(context.services.table)).map((hook) => viewOf(context, http, hook)),
    }),
  ),

  route(
    "POST /v1/hooks",
    {
      summary: "Make a hook, and show its secret this once",
      body: hookRuleSchema.extend(newSecretSchema.shape),
      response: withSecretSchema,
    },
    async ({ context, http, body: { secret: given, ...rule } }) => {
      await checkRule(context, rule);
      const id = newId("hook");
      const { secret, encrypted_secret } = signingSecret(context, id, given);
      const hook: Hook = { id, rule, created_at: context.services.now(), encrypted_secret };
      await context.services.table.put({ ...hookKey(id), version: 1, data: hook });
      return { ...viewOf(context, http, hook), secret };
    },
  ),

  route(
    "GET /v1/hooks/{id}",
    { summary: "Get a hook", response: hookSchema },
    async ({ context, http, params }) =>
      viewOf(context, http, await getHook(context.services.table, params.id)),
  ),

  route(
    "PUT /v1/hooks/{id}",
    {
      summary: "Replace a hook's rule, keeping its URL and secret",
      // What a GET gave can be sent back.
      body: hookRuleSchema.extend(assignedSchema.partial().shape),
      response: hookSchema,
    },
    async ({ context, http, params, body: { id: _id, url: _url, created_at_unix_secs: _made, ...rule } }) => {
      if (rule.enabled) await checkRule(context, rule);
      return viewOf(context, http, await updateHook(context.services.table, params.id, { rule }));
    },
  ),

  route(
    "POST /v1/hooks/{id}/secret",
    { summary: "Give a hook a new secret", body: newSecretSchema, response: withSecretSchema },
    async ({ context, http, params: { id }, body }) => {
      const { secret, encrypted_secret } = signingSecret(context, id, body.secret);
      const hook = await updateHook(context.services.table, id, { encrypted_secret });
      return { ...viewOf(context, http, hook), secret };
    },
  ),

  route(
    "DELETE /v1/hooks/{id}",
    { summary: "Delete a hook and its subscriptions" },
    async ({ context, params }) => {
      const { table } = context.services;
      const { id } = await getHook(table, params.id);
      const own = (await listSubscriptions(table)).filter(({ hook_id }) => hook_id === id);
      await Promise.all(own.map((subscription) => table.delete(subscriptionKey(subscription.id))));
      await table.delete(hookKey(id));
    },
  ),
];
