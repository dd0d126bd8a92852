import * as z from "zod";
import { newId } from "#pipeline/ids";
import {
  type Branch,
  editHistory,
  type History,
  loadHistory,
  refuseTakenName,
  type Version,
  versionIn,
} from "#service/documents/agents";
import { patched, writeAgent } from "#service/documents/write-agent";
import { flagSchema } from "#service/paging";
import { notFound } from "#service/refusal";
import {
  agentConfigSchema,
  type BranchDetail,
  type BranchView,
  branchDetailSchema,
  branchSchema,
  type VersionView,
  versionSchema,
} from "#service/schemas/agents";
import { idSchema, nameSchema, unixSeconds } from "#service/schemas/shared";
import { route } from "../route";

const RECENT_VERSIONS = 100;

function viewVersion(agent: string, version: Version): VersionView {
  return {
    id: version.id,
    agent_id: agent,
    branch_id: version.branch,
    version_description: version.description,
    seq_no_in_branch: version.number,
    time_committed_secs: unixSeconds(version.created_at),
    parents:
      version.number === 1
        ? { out_of_branch_parent_id: version.parent }
        : { in_branch_parent_id: version.parent },
  };
}

function viewBranch(agent: string, history: History, { parent, created_at, ...branch }: Branch): BranchView {
  return {
    ...branch,
    agent_id: agent,
    created_at: unixSeconds(created_at),
    last_committed_at: unixSeconds(versionIn(history, { branch_id: branch.id }).created_at),
    parent_branch_id: parent,
  };
}

function branchIn({ branches }: History, id: string): Branch {
  const branch = branches.find((one) => one.id === id);
  if (!branch) throw notFound("branch", id);
  return branch;
}

function detailBranch(agent: string, history: History, id: string): BranchDetail {
  const recent = history.versions.filter(({ branch }) => branch === id).slice(-RECENT_VERSIONS);
  return {
    ...viewBranch(agent, history, branchIn(history, id)),
    most_recent_versions: recent.reverse().map((version) => viewVersion(agent, version)),
  };
}

export const branchRoutes = [
  route(
    "GET /v1/convai/agents/{id}/branches",
    {
      summary: "List an agent's branches",
      query: z.object({
        include_archived: flagSchema.optional(),
        limit: z.coerce.number().int().min(1).default(100),
      }),
      response: z.object({ results: z.array(branchSchema), meta: z.object({ total: z.int() }) }),
    },
    async ({ context, params: { id }, query }) => {
      const { history } = await loadHistory(context.services, id);
      const branches = history.branches.filter(({ is_archived }) => query.include_archived || !is_archived);
      const results = branches.slice(0, query.limit).map((branch) => viewBranch(id, history, branch));
      return { results, meta: { total: branches.length } };
    },
  ),

  route(
    "POST /v1/convai/agents/{id}/branches",
    {
      summary: "Start a branch from a version",
      body: agentConfigSchema.extend({
        parent_version_id: idSchema,
        name: nameSchema,
        description: z.string().max(5000).default(""),
      }),
      keepsUnknownKeys: true,
      response: z.object({ created_branch_id: z.string(), created_version_id: z.string() }),
    },
    async ({ context, params, body: { parent_version_id, name, description, ...config } }) => {
      const { version } = await writeAgent(context, params.id, {
        branch: { id: newId("agtbrch"), name, description },
        from: parent_version_id,
        change: (before) => patched(before, config),
      });
      return { created_branch_id: version.branch, created_version_id: version.id };
    },
  ),

  route(
    "GET /v1/convai/agents/{id}/branches/{branch_id}",
    { summary: "Get a branch, with its latest versions", response: branchDetailSchema },
    async ({ context, params: { id, branch_id } }) =>
      detailBranch(id, (await loadHistory(context.services, id)).history, branch_id),
  ),

  route(
    "PATCH /v1/convai/agents/{id}/branches/{branch_id}",
    {
      summary: "Rename or archive a branch",
      body: z.object({ name: nameSchema.nullish(), is_archived: z.boolean().nullish() }),
      response: branchDetailSchema,
    },
    async ({ context, params: { id, branch_id }, body }) => {
      const { document } = await editHistory(context.services, id, (history) => {
        if (!history) throw notFound("agent", id);
        const before = branchIn(history, branch_id);
        const after = {
          ...before,
          name: body.name ?? before.name,
          is_archived: body.is_archived ?? before.is_archived,
        };
        refuseTakenName(history, after);
        return { ...history, branches: history.branches.map((one) => (one === before ? after : one)) };
      });
      return detailBranch(id, document, branch_id);
    },
  ),

  route(
    "GET /v1/convai/agents/{id}/versions/{version_id}",
    { summary: "Describe a version of an agent", response: versionSchema },
    async ({ context, params: { id, version_id } }) =>
      viewVersion(id, versionIn((await loadHistory(context.services, id)).history, { version_id })),
  ),
];
