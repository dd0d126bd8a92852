import { fingerprint } from "#core/data/fingerprint";
import type { Services } from "#pipeline/ports";
import { byCreation, searchFor, sortedAfter, takePage, viewsOf } from "../paging";
import { notFound } from "../refusal";
import type {
  AgentPage,
  AgentQuery,
  AgentSummary,
  AgentView,
  BranchDetail,
  BranchView,
  VersionView,
} from "../schemas/agents";
import { ACCESS_INFO, unixSeconds } from "../schemas/shared";
import {
  type AgentEntry,
  agents,
  type Branch,
  type Choice,
  type History,
  loadAgent,
  loadHistory,
  nameOf,
  type StoredAgent,
  type Version,
  versionIn,
} from "./agents";
import { Tagged } from "./etags";

const RECENT_VERSIONS = 100;

export function viewAgent({ entry, history, version, document }: StoredAgent): Tagged<AgentView> {
  const view = {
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
  return new Tagged(view, version.id);
}

export const getAgent = async (services: Services, id: string, choice?: Choice) =>
  viewAgent(await loadAgent(services, id, choice));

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

export async function listAgents(services: Services, query: AgentQuery): Promise<AgentPage> {
  const hasName = searchFor(query.search);
  const found = [...(await agents(services).catalog.read()).values()].filter(
    ({ name, archived, tags }) =>
      archived === query.archived && hasName(name) && (query.tags ?? []).every((tag) => tags.includes(tag)),
  );
  const sorted =
    query.sort_by === "name"
      ? sortedAfter(found, byName, query.cursor, query.sort_direction ?? "asc")
      : sortedAfter(found, byCreation, query.cursor, query.sort_direction);
  const { items, ...page } = await takePage(viewsOf(sorted, summariseAgent), query.page_size);
  return { agents: items, ...page };
}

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

/** It covers what can be changed of a branch itself. Its versions have their own. */
export const etagOfBranch = (branch: Branch) => fingerprint(branch);

function viewBranch(agent: string, history: History, stored: Branch): BranchView {
  const { parent, created_at, ...branch } = stored;
  return {
    ...branch,
    agent_id: agent,
    created_at: unixSeconds(created_at),
    last_committed_at: unixSeconds(versionIn(history, { branch_id: branch.id }).created_at),
    parent_branch_id: parent,
    etag: etagOfBranch(stored),
  };
}

export function branchIn({ branches }: History, id: string): Branch {
  const branch = branches.find((one) => one.id === id);
  if (!branch) throw notFound("branch", id);
  return branch;
}

export function detailBranch(agent: string, history: History, id: string): BranchDetail {
  const recent = history.versions.filter(({ branch }) => branch === id).slice(-RECENT_VERSIONS);
  return {
    ...viewBranch(agent, history, branchIn(history, id)),
    most_recent_versions: recent.reverse().map((version) => viewVersion(agent, version)),
  };
}

export async function listBranches(
  services: Services,
  id: string,
  query: { include_archived?: boolean; limit: number },
) {
  const { history } = await loadHistory(services, id);
  const branches = history.branches.filter(({ is_archived }) => query.include_archived || !is_archived);
  const results = branches.slice(0, query.limit).map((branch) => viewBranch(id, history, branch));
  return { results, meta: { total: branches.length } };
}

export const getBranch = async (services: Services, id: string, branch: string) =>
  detailBranch(id, (await loadHistory(services, id)).history, branch);

export const getVersion = async (services: Services, id: string, version_id: string) =>
  viewVersion(id, versionIn((await loadHistory(services, id)).history, { version_id }));
