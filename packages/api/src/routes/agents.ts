import * as z from "zod";
import { newId } from "#pipeline/ids";
import {
  type AgentEntry,
  agents,
  deleteAgent,
  loadAgent,
  nameOf,
  type StoredAgent,
} from "#service/documents/agents";
import { library } from "#service/documents/library";
import { patched, writeAgent } from "#service/documents/write-agent";
import {
  byCreation,
  flagSchema,
  pagingFields,
  searchFor,
  sortedAfter,
  takePage,
  viewsOf,
} from "#service/paging";
import { notFound } from "#service/refusal";
import {
  type AgentSummary,
  type AgentView,
  agentBodySchema,
  agentPageSchema,
  agentViewSchema,
} from "#service/schemas/agents";
import { ACCESS_INFO, idSchema, unixSeconds } from "#service/schemas/shared";
import { route } from "../route";

function viewAgent({ entry, history, version, document }: StoredAgent): AgentView {
  return {
    ...document,
    agent_id: entry.id,
    name: nameOf(document),
    conversation_config: document.conversation_config ?? {},
    metadata: {
      created_at_unix_secs: unixSeconds(entry.created_at),
      updated_at_unix_secs: unixSeconds(version.created_at),
    },
    version_id: version.id,
    branch_id: version.branch,
    main_branch_id: history.main,
  };
}

function summariseAgent({
  id,
  name,
  type,
  tags,
  archived,
  created_at,
  updated_at,
}: AgentEntry): AgentSummary {
  return {
    agent_id: id,
    name,
    type,
    voice_id: "",
    tags,
    archived,
    created_at_unix_secs: unixSeconds(created_at),
    updated_at_unix_secs: unixSeconds(updated_at),
    access_info: ACCESS_INFO,
  };
}

const byName = (entry: AgentEntry) => `${entry.name.toLowerCase().slice(0, 200)} ${entry.id}`;
const branchNamed = (id: string | null | undefined) => (id ? { id } : undefined);

const revising = {
  query: z.object({ branch_id: z.string().optional() }),
  body: agentBodySchema.extend({ version_description: z.string().max(1000).nullish() }),
  keepsUnknownKeys: true,
  response: agentViewSchema,
};

export const agentRoutes = [
  route(
    "GET /v1/convai/agents",
    {
      summary: "List agents",
      query: z.object({
        ...pagingFields(),
        search: z.string().optional(),
        archived: flagSchema.default(false),
        tags: z.array(z.string()).optional(),
        sort_by: z.enum(["name", "created_at", "call_count_7d"]).optional(),
        sort_direction: z.enum(["asc", "desc"]).optional(),
      }),
      response: agentPageSchema,
    },
    async ({ context, query }) => {
      const hasName = searchFor(query.search);
      const found = [...(await agents(context.services).catalog.read()).values()].filter(
        ({ name, archived, tags }) =>
          archived === query.archived &&
          hasName(name) &&
          (query.tags ?? []).every((tag) => tags.includes(tag)),
      );
      const sorted =
        query.sort_by === "name"
          ? sortedAfter(found, byName, query.cursor, query.sort_direction ?? "asc")
          : sortedAfter(found, byCreation, query.cursor, query.sort_direction);
      const { items, ...page } = await takePage(viewsOf(sorted, summariseAgent), query.page_size);
      return { agents: items, ...page };
    },
  ),

  route(
    "POST /v1/convai/agents/create",
    {
      summary: "Make an agent",
      body: agentBodySchema,
      keepsUnknownKeys: true,
      response: agentViewSchema.pick({
        agent_id: true,
        version_id: true,
        branch_id: true,
        main_branch_id: true,
      }),
    },
    async ({ context, body }) => {
      const { entry, version } = await writeAgent(context, newId("agent"), { change: () => body });
      return {
        agent_id: entry.id,
        version_id: version.id,
        branch_id: version.branch,
        main_branch_id: version.branch,
      };
    },
  ),

  route(
    "GET /v1/convai/agents/{id}",
    {
      summary: "Get an agent",
      query: z.object({ branch_id: z.string().optional(), version_id: z.string().optional() }),
      response: agentViewSchema,
    },
    async ({ context, params, query }) => viewAgent(await loadAgent(context.services, params.id, query)),
  ),

  route(
    "PATCH /v1/convai/agents/{id}",
    { summary: "Change some of an agent's fields, or make it with this id", ...revising },
    async ({ context, params, query, body }) => {
      const revision = { branch: branchNamed(query.branch_id), description: body.version_description };
      return viewAgent(
        await writeAgent(context, params.id, { ...revision, change: (before) => patched(before, body) }),
      );
    },
  ),

  route(
    "PUT /v1/convai/agents/{id}",
    { summary: "Replace an agent, or make it with this id", ...revising },
    async ({ context, params, query, body }) => {
      const revision = { branch: branchNamed(query.branch_id), description: body.version_description };
      return viewAgent(await writeAgent(context, params.id, { ...revision, change: () => body }));
    },
  ),

  route(
    "DELETE /v1/convai/agents/{id}",
    { summary: "Delete an agent. Its runs stay" },
    ({ context, params }) => deleteAgent(context.services, params.id),
  ),

  route(
    "POST /v1/convai/agents/{id}/testing/attach-test",
    {
      summary: "Attach a test or a folder to an agent",
      body: z.object({ test_id: idSchema, branch_id: idSchema.nullish() }),
      response: agentViewSchema,
    },
    async ({ context, params: { id }, body: { test_id, branch_id } }) => {
      await loadAgent(context.services, id, { branch_id });
      const entries = await library(context.services).catalog.read();
      if (!entries.has(test_id)) throw notFound("test or folder", test_id);
      const written = await writeAgent(context, id, {
        branch: branchNamed(branch_id),
        change(before) {
          const attached = before?.platform_settings?.testing?.attached_tests ?? [];
          const added = attached.some((one) => one.test_id === test_id) ? [] : [{ test_id }];
          return patched(before, {
            platform_settings: { testing: { attached_tests: [...attached, ...added] } },
          });
        },
      });
      return viewAgent(written);
    },
  ),
];
