import * as z from "zod";
import { findDependents } from "#service/documents/dependents";
import { invalid, notFound } from "#service/refusal";
import { dependentsSchema } from "#service/schemas/dependents";
import { unixSeconds } from "#service/schemas/shared";
import type { SecretSummary } from "#service/secrets/secret-store";
import { hostPatternSchema } from "#service/server/host-pattern";
import { route } from "../route";

const secretSchema = z
  .object({ name: z.string(), hosts: z.array(z.string()), updated_at_unix_secs: z.int(), etag: z.string() })
  .meta({ id: "Secret" });
export type SecretView = z.infer<typeof secretSchema>;

const secretInputSchema = z.strictObject({
  value: z.string("Give the value. It is needed again to change the hosts").trim().min(1).max(16_384),
  hosts: z.array(hostPatternSchema).min(1).max(100),
});

function viewOf({ name, hosts, updated_at, etag }: SecretSummary): SecretView {
  return { name, hosts, updated_at_unix_secs: unixSeconds(updated_at), etag };
}

/** Names that start with `run_` are for the secrets that come with an uploaded suite. */
function checked(name: string): string {
  if (/^(?!run_)[\w.:-]{1,200}$/.test(name)) return name;
  const message = "A secret's name is 1 to 200 letters, digits and _ . : - and does not start with run_.";
  throw invalid([{ path: ["name"], message }], "path");
}

export const secretRoutes = [
  route(
    "GET /v1/secrets",
    { summary: "List secrets, without their values", response: z.object({ secrets: z.array(secretSchema) }) },
    async ({ context }) => {
      const secrets = [];
      for await (const secret of context.secrets.list()) secrets.push(viewOf(secret));
      return { secrets };
    },
  ),

  route(
    "PUT /v1/secrets/{name}",
    {
      summary: "Save a secret, and the hosts that it may go to",
      body: secretInputSchema,
      response: secretSchema,
      etag: true,
    },
    async ({ context, params, body, expected }) =>
      viewOf(await context.secrets.put({ name: checked(params.name), ...body }, expected)),
  ),

  route(
    "DELETE /v1/secrets/{name}",
    { summary: "Delete a secret, and list what names it", response: dependentsSchema, etag: true },
    async ({ context, params: { name }, expected }) => {
      if (!(await context.secrets.describe(checked(name)))) throw notFound("secret", name);
      const dependents = await findDependents(context.services, "secret", [name]);
      await context.secrets.delete(name, expected);
      return { dependents };
    },
  ),
];
