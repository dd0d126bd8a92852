import type { Context as Http } from "hono";
import * as z from "zod";
import type { Context } from "#service/context";
import {
  assignedSchema,
  createHook,
  deleteHook,
  hookSchema,
  renewHookSecret,
  replaceRule,
  viewHook,
} from "#service/documents/edit-hooks";
import { hookRuleSchema, hooks } from "#service/hooks/hook";
import { newSecretSchema } from "#service/hooks/signing-secret";
import { dependentsSchema } from "#service/schemas/dependents";
import { route } from "../route";

const one = { response: hookSchema, etag: true };
const withSecret = { response: hookSchema.extend({ secret: z.string() }), etag: true };

const serverOf = ({ settings }: Context, http: Http) => settings.publicUrl ?? new URL(http.req.url).origin;

export const hookRoutes = [
  route(
    "GET /v1/hooks",
    { summary: "List hooks", response: z.object({ hooks: z.array(hookSchema) }) },
    async ({ context, http }) => ({
      hooks: (await hooks.list(context.services.table)).map((hook) =>
        viewHook(serverOf(context, http), hook),
      ),
    }),
  ),

  route(
    "POST /v1/hooks",
    {
      summary: "Make a hook, and show its secret this once",
      body: hookRuleSchema.extend(newSecretSchema.shape),
      ...withSecret,
      creates: true,
    },
    async ({ context, http, body, idempotency }) => {
      const { hook, secret } = await createHook(context, body, idempotency);
      return { ...viewHook(serverOf(context, http), hook), secret };
    },
  ),

  route("GET /v1/hooks/{id}", { summary: "Get a hook", ...one }, async ({ context, http, params }) =>
    viewHook(serverOf(context, http), await hooks.get(context.services.table, params.id)),
  ),

  route(
    "PUT /v1/hooks/{id}",
    {
      summary: "Replace a hook's rule, keeping its URL and secret",
      // What a GET gave can be sent back.
      body: hookRuleSchema.extend(assignedSchema.partial().shape),
      ...one,
    },
    async ({ context, http, params, body, expected }) => {
      const { id: _id, url: _url, created_at_unix_secs: _made, etag: _etag, ...rule } = body;
      return viewHook(serverOf(context, http), await replaceRule(context, params.id, rule, expected));
    },
  ),

  route(
    "POST /v1/hooks/{id}/secret",
    { summary: "Give a hook a new secret", body: newSecretSchema, ...withSecret },
    async ({ context, http, params, body, expected }) => {
      const { hook, secret } = await renewHookSecret(context, params.id, body.secret, expected);
      return { ...viewHook(serverOf(context, http), hook), secret };
    },
  ),

  route(
    "DELETE /v1/hooks/{id}",
    { summary: "Delete a hook and its subscriptions", response: dependentsSchema, etag: true },
    ({ context, params, expected }) => deleteHook(context, params.id, expected),
  ),
];
