import * as z from "zod";
import { newId } from "#pipeline/ids";
import type { Context } from "#service/context";
import { agents } from "#service/documents/agents";
import type { Filed, Loaded } from "#service/documents/collection";
import { tools } from "#service/documents/tools";
import { byCreation, flagSchema, pagingFields, searchFor, sortedAfter, takePage } from "#service/paging";
import { notFound, refusal } from "#service/refusal";
import { ACCESS_INFO } from "#service/schemas/shared";
import {
  type ToolDocument,
  type ToolView,
  toolBodySchema,
  toolPageSchema,
  toolViewSchema,
} from "#service/schemas/tools";
import { secretUseOf, wireEndpointsIn } from "#service/secrets/hosts";
import { refuseHostAccess } from "#service/secrets/refuse-host-access";
import { SecretKeeper } from "#service/secrets/secret-keeper";
import { route } from "../route";

function viewTool({ entry, document }: Loaded<Filed, ToolDocument>): ToolView {
  return { ...document, id: entry.id, access_info: ACCESS_INFO, usage_stats: { avg_latency_secs: 0 } };
}

/** The official CLI pushes only `tool_config`, so what is not sent is kept. */
async function writeTool(context: Context, id: string, written: ToolDocument): Promise<ToolView> {
  refuseHostAccess(written);
  const keeper = new SecretKeeper(context);
  const sent = await keeper.fromWire(written, ["tool_config"]);
  await keeper.save();
  const { name, type } = sent.tool_config;
  const uses = secretUseOf(wireEndpointsIn(sent));
  const saved = await tools(context.services).edit(
    id,
    // The official SDK cannot read a list that holds a tool with no description.
    (before) => ({
      ...before,
      ...sent,
      tool_config: { ...sent.tool_config, description: sent.tool_config.description ?? "" },
    }),
    (filed) => [{ ...filed, name, type, uses }],
  );
  return viewTool(saved);
}

const writing = { body: toolBodySchema, keepsUnknownKeys: true, response: toolViewSchema };

export const toolRoutes = [
  route(
    "GET /v1/convai/tools",
    {
      summary: "List tools, newest first",
      query: z.object({
        ...pagingFields(100),
        search: z.string().optional(),
        types: z.array(z.string()).optional(),
      }),
      response: toolPageSchema,
    },
    async ({ context, query }) => {
      const hasName = searchFor(query.search);
      const loaded = await tools(context.services).load((entries) => {
        const found = [...entries.values()].filter(
          ({ name, type }) => hasName(name) && (query.types?.includes(type) ?? true),
        );
        return sortedAfter(found, byCreation, query.cursor)
          .slice(0, query.page_size + 1)
          .map(({ item }) => item);
      });
      const views = loaded.map((tool): [string, ToolView] => [byCreation(tool.entry), viewTool(tool)]);
      const { items, ...page } = await takePage(views, query.page_size);
      return { tools: items, ...page };
    },
  ),

  route("POST /v1/convai/tools", { summary: "Make a tool", ...writing }, ({ context, body }) =>
    writeTool(context, newId("tool"), body),
  ),

  route(
    "GET /v1/convai/tools/{id}",
    { summary: "Get a tool", response: toolViewSchema },
    async ({ context, params: { id } }) => {
      const found = await tools(context.services).get(id);
      if (!found) throw notFound("tool", id);
      return viewTool(found);
    },
  ),

  route(
    "PATCH /v1/convai/tools/{id}",
    { summary: "Change a tool, or make it with this id", ...writing },
    ({ context, params, body }) => writeTool(context, params.id, body),
  ),

  route(
    "DELETE /v1/convai/tools/{id}",
    {
      summary: "Delete a tool, with force even if agents use it",
      query: z.object({ force: flagSchema.optional() }),
    },
    async ({ context: { services }, params: { id }, query }) => {
      const listed = await agents(services).catalog.read();
      const user = [...listed.values()].find(({ tool_ids }) => tool_ids.includes(id));
      if (user && !query.force) {
        const message = `The agent "${user.name}" uses this tool. Take it off the agent, or pass force=true.`;
        throw refusal("conflict", "tool_in_use", message);
      }
      await tools(services).remove((entries) => {
        if (!entries.has(id)) throw notFound("tool", id);
        return [id];
      });
    },
  ),
];
