import * as z from "zod";
import {
  createSubscription,
  newSubscriptionSchema,
  patchSubscription,
  renewSubscriptionSecret,
  subscriptionPatchSchema,
  subscriptionSchema,
  viewSubscription,
} from "#service/documents/edit-subscriptions";
import { newSecretSchema } from "#service/hooks/signing-secret";
import { subscriptions } from "#service/notify/subscriptions";
import { route } from "../route";

const one = { response: subscriptionSchema, etag: true };
const withSecret = { response: subscriptionSchema.extend({ secret: z.string() }), etag: true };

export const subscriptionRoutes = [
  route(
    "GET /v1/subscriptions",
    { summary: "List subscriptions", response: z.object({ subscriptions: z.array(subscriptionSchema) }) },
    async ({ context }) => ({
      subscriptions: (await subscriptions.list(context.services.table)).map(viewSubscription),
    }),
  ),

  route(
    "POST /v1/subscriptions",
    {
      summary: "Have run.completed sent to a URL, for one hook's runs or for all",
      body: newSubscriptionSchema,
      ...withSecret,
      creates: true,
    },
    ({ context, body, idempotency }) => createSubscription(context, body, idempotency),
  ),

  route(
    "GET /v1/subscriptions/{id}",
    { summary: "Get a subscription", ...one },
    async ({ context, params }) =>
      viewSubscription(await subscriptions.get(context.services.table, params.id)),
  ),

  route(
    "PATCH /v1/subscriptions/{id}",
    { summary: "Change a subscription's URL, or turn it on or off", body: subscriptionPatchSchema, ...one },
    ({ context, params, body, expected }) => patchSubscription(context, params.id, body, expected),
  ),

  route(
    "POST /v1/subscriptions/{id}/secret",
    { summary: "Give a subscription a new secret", body: newSecretSchema, ...withSecret },
    ({ context, params, body, expected }) =>
      renewSubscriptionSecret(context, params.id, body.secret, expected),
  ),

  route(
    "DELETE /v1/subscriptions/{id}",
    { summary: "Delete a subscription", etag: true },
    ({ context, params, expected }) => subscriptions.remove(context.services.table, params.id, expected),
  ),
];
