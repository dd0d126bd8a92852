import * as z from "zod";
import { newId } from "#pipeline/ids";
import type { Context } from "#service/context";
import { getHook, outboundUrlSchema } from "#service/hooks/hook";
import { newSecretSchema, signingSecret } from "#service/hooks/signing-secret";
import {
  listSubscriptions,
  type Subscription,
  subscriptionKey,
  updateSubscription,
} from "#service/notify/subscriptions";
import { notFound } from "#service/refusal";
import { route } from "../route";

const subscriptionSchema = z
  .object({
    id: z.string(),
    url: z.string(),
    hook_id: z.string().optional(),
    enabled: z.boolean(),
    created_at_unix_secs: z.int(),
  })
  .meta({ id: "Subscription" });
export type SubscriptionView = z.infer<typeof subscriptionSchema>;
const withSecretSchema = subscriptionSchema.extend({ secret: z.string() });

function viewOf({ id, url, hook_id, enabled, created_at }: Subscription): SubscriptionView {
  return { id, url, hook_id, enabled, created_at_unix_secs: Math.floor(created_at / 1000) };
}

function addressOf({ secrets }: Context, id: string, written: string) {
  const [url = written, ...query] = written.split("?");
  return { url, encrypted_query: query.length > 0 ? secrets.cipher.encrypt(query.join("?"), id) : undefined };
}

async function change({ services }: Context, id: string, changes: Partial<Subscription>) {
  const subscription = await updateSubscription(services.table, id, changes);
  if (subscription) return viewOf(subscription);
  throw notFound("subscription", id);
}

export const subscriptionRoutes = [
  route(
    "GET /v1/subscriptions",
    { summary: "List subscriptions", response: z.object({ subscriptions: z.array(subscriptionSchema) }) },
    async ({ context }) => ({ subscriptions: (await listSubscriptions(context.services.table)).map(viewOf) }),
  ),

  route(
    "POST /v1/subscriptions",
    {
      summary: "Have run.completed sent to a URL, for one hook's runs or for all",
      body: newSecretSchema.extend({ url: outboundUrlSchema, hook_id: z.string().optional() }),
      response: withSecretSchema,
    },
    async ({ context, body: { url, hook_id, secret: given } }) => {
      const { table, now } = context.services;
      if (hook_id !== undefined) await getHook(table, hook_id);
      const id = newId("sub");
      const { secret, encrypted_secret } = signingSecret(context, id, given);
      const data: Subscription = {
        id,
        ...addressOf(context, id, url),
        hook_id,
        enabled: true,
        created_at: now(),
        encrypted_secret,
      };
      await table.put({ ...subscriptionKey(id), version: 1, data });
      return { ...viewOf(data), secret };
    },
  ),

  route(
    "PATCH /v1/subscriptions/{id}",
    {
      summary: "Change a subscription's URL, or turn it on or off",
      body: z.strictObject({ url: outboundUrlSchema, enabled: z.boolean() }).partial(),
      response: subscriptionSchema,
    },
    ({ context, params, body }) =>
      change(context, params.id, { ...body, ...(body.url && addressOf(context, params.id, body.url)) }),
  ),

  route(
    "POST /v1/subscriptions/{id}/secret",
    { summary: "Give a subscription a new secret", body: newSecretSchema, response: withSecretSchema },
    async ({ context, params: { id }, body }) => {
      const { secret, encrypted_secret } = signingSecret(context, id, body.secret);
      return { ...(await change(context, id, { encrypted_secret })), secret };
    },
  ),

  route(
    "DELETE /v1/subscriptions/{id}",
    { summary: "Delete a subscription" },
    async ({ context, params: { id } }) => {
      const { table } = context.services;
      if (!(await table.get(subscriptionKey(id)))) throw notFound("subscription", id);
      await table.delete(subscriptionKey(id));
    },
  ),
];
