import * as z from "zod";
import type { Test } from "#core/tests/schema";
import { newId } from "#pipeline/ids";
import type { Context } from "#service/context";
import { library, moveEntries, parentNamed, saveTest, typed } from "#service/documents/library";
import { listTests, summariseTests, testQuerySchema } from "#service/documents/list-tests";
import { notFound } from "#service/refusal";
import { idSchema } from "#service/schemas/shared";
import { storedTestSchema, testBodySchema, testPageSchema, testSummarySchema } from "#service/schemas/tests";
import { refuseHostAccess } from "#service/secrets/refuse-host-access";
import { SecretKeeper } from "#service/secrets/secret-keeper";
import { route } from "../route";

async function writeTest(context: Context, id: string, written: Test, options?: { adopts: boolean }) {
  refuseHostAccess(written);
  const keeper = new SecretKeeper(context);
  const test = await keeper.fromTest(written);
  await keeper.save();
  return saveTest(context.services, id, test, options);
}

export const testRoutes = [
  route(
    "GET /v1/convai/agent-testing",
    { summary: "List tests and folders, newest first", query: testQuerySchema, response: testPageSchema },
    ({ context, query }) => listTests(context.services, query),
  ),

  route(
    "POST /v1/convai/agent-testing/create",
    {
      summary: "Make a test",
      body: testBodySchema,
      keepsUnknownKeys: true,
      response: z.object({ id: z.string() }),
    },
    async ({ context, body }) => ({ id: (await writeTest(context, newId("test"), body)).id }),
  ),

  route(
    "POST /v1/convai/agent-testing/summaries",
    {
      summary: "Summarise tests and folders by id, leaving out those that do not exist",
      access: "read",
      body: z.object({ test_ids: z.array(idSchema).max(10_000) }),
      response: z.object({ tests: z.record(z.string(), testSummarySchema) }),
    },
    async ({ context, body }) => ({ tests: await summariseTests(context.services, body.test_ids) }),
  ),

  route(
    "POST /v1/convai/agent-testing/bulk-move",
    {
      summary: "Move tests and folders",
      body: z.object({ entity_ids: z.array(idSchema).min(1).max(10_000), move_to: z.string().nullish() }),
      response: z.object({}),
    },
    async ({ context, body }) => {
      await moveEntries(context.services, body.entity_ids, parentNamed(body.move_to));
      return {};
    },
  ),

  route(
    "GET /v1/convai/agent-testing/{id}",
    { summary: "Get a test", response: storedTestSchema },
    async ({ context, params: { id } }) => {
      const found = await library(context.services).get(id);
      if (!found) throw notFound("test", id);
      return { ...typed(found.document), id };
    },
  ),

  route(
    "PUT /v1/convai/agent-testing/{id}",
    {
      summary: "Replace a test, or make it with this id",
      body: testBodySchema,
      keepsUnknownKeys: true,
      response: storedTestSchema,
    },
    ({ context, params, body }) => writeTest(context, params.id, body, { adopts: true }),
  ),

  route("DELETE /v1/convai/agent-testing/{id}", { summary: "Delete a test" }, ({ context, params: { id } }) =>
    library(context.services).remove((entries) => {
      if (!entries.get(id)?.document) throw notFound("test", id);
      return [id];
    }),
  ),
];
