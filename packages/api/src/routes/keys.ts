import * as z from "zod";
import { issueKey, keyNameSchema, keySchema, listKeys, revokeKey, viewKey } from "#service/access/keys";
import { keyringOf } from "../access/require-key";
import { route } from "../route";

export const keyRoutes = [
  route(
    "GET /v1/keys",
    { summary: "List keys", response: z.object({ keys: z.array(keySchema) }) },
    async ({ context }) => ({ keys: (await listKeys(keyringOf(context))).map(viewKey) }),
  ),

  route(
    "POST /v1/keys",
    {
      summary: "Make a key, and show it this once",
      body: z.strictObject({ name: keyNameSchema, access: keySchema.shape.access }),
      response: keySchema.extend({ key: z.string() }),
      creates: true,
      etag: true,
    },
    ({ context, body, idempotency }) => issueKey(context, body, idempotency),
  ),

  route("DELETE /v1/keys/{id}", { summary: "Revoke a key", etag: true }, ({ context, params, expected }) =>
    revokeKey(context.services.table, params.id, expected),
  ),
];
