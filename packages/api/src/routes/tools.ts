import * as z from "zod";
import { createTool, deleteTool, writeTool } from "#service/documents/edit-tools";
import { getTool, listTools } from "#service/documents/tools";
import { flagSchema } from "#service/paging";
import { dependentsSchema } from "#service/schemas/dependents";
import { toolBodySchema, toolPageSchema, toolQuerySchema, toolViewSchema } from "#service/schemas/tools";
import { route } from "../route";

const one = { response: toolViewSchema, etag: true };
const writing = { ...one, body: toolBodySchema, keepsUnknownKeys: true };

export const toolRoutes = [
  route(
    "GET /v1/convai/tools",
    { summary: "List tools, newest first", query: toolQuerySchema, response: toolPageSchema },
    ({ context, query }) => listTools(context.services, query),
  ),

  route(
    "POST /v1/convai/tools",
    { summary: "Make a tool", ...writing, creates: true },
    ({ context, body, idempotency }) => createTool(context, body, idempotency),
  ),

  route("GET /v1/convai/tools/{id}", { summary: "Get a tool", ...one }, ({ context, params }) =>
    getTool(context.services, params.id),
  ),

  route(
    "PATCH /v1/convai/tools/{id}",
    { summary: "Change a tool, or make it with this id", ...writing },
    ({ context, params, body, expected }) => writeTool(context, params.id, body, expected),
  ),

  route(
    "DELETE /v1/convai/tools/{id}",
    {
      summary: "Delete a tool, with force even if agents use it",
      query: z.object({ force: flagSchema.optional() }),
      response: dependentsSchema,
      etag: true,
    },
    ({ context, params, query, expected }) => deleteTool(context.services, params.id, query.force, expected),
  ),
];
