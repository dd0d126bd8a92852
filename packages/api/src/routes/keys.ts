import * as z from "zod";
import {
  CONFIGURED_KEY_ID,
  createKey,
  keyNameSchema,
  keySchema,
  listKeys,
  revokeKey,
} from "#service/access/keys";
import { notFound, refusal } from "#service/refusal";
import { keyringOf } from "../access/require-key";
import { route } from "../route";

// Parsing a key with its public schema leaves the hash out.
export const keyRoutes = [
  route(
    "GET /v1/keys",
    { summary: "List keys", response: z.object({ keys: z.array(keySchema) }) },
    async ({ context }) => ({ keys: z.array(keySchema).parse(await listKeys(keyringOf(context))) }),
  ),

  route(
    "POST /v1/keys",
    {
      summary: "Make a key, and show it this once",
      body: z.strictObject({ name: keyNameSchema, access: keySchema.shape.access }),
      response: keySchema.extend({ key: z.string() }),
    },
    async ({ context, body }) => {
      const { key, token } = await createKey(context.services.table, body);
      return { ...keySchema.parse(key), key: token };
    },
  ),

  route("DELETE /v1/keys/{id}", { summary: "Revoke a key" }, async ({ context, params: { id } }) => {
    if (id === CONFIGURED_KEY_ID) {
      const message = "This key comes from REHEARSE_API_KEY. Change or unset that to revoke it.";
      throw refusal("conflict", "key_not_stored", message);
    }
    if (!(await revokeKey(context.services.table, id))) throw notFound("key", id);
  }),
];
