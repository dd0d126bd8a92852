import * as z from "zod";
import { isObject } from "#core/data/json";
import type { Services } from "#pipeline/ports";
import { hooks } from "../hooks/hook";
import { subscriptions } from "../notify/subscriptions";
import type { Dependent } from "../schemas/dependents";
import { agents, versionIn } from "./agents";
import { loadDocuments } from "./blobs";
import { library, withContents } from "./library";
import { tools } from "./tools";
import { variables } from "./variables";

/** A document that may name others. */
type Holder = Omit<Dependent, "type" | "uses"> & { document: unknown };

/** Each branch as it is now. Older versions and archived branches are not run unless someone asks for them. */
async function agentBranches(services: Services): Promise<Holder[]> {
  const heads = (await agents(services).loadAll()).flatMap(({ entry: { id, name }, document: history }) =>
    history.branches
      .filter((branch) => !branch.is_archived || branch.id === history.main)
      .map((branch) => ({
        id,
        name,
        branch: branch.id === history.main ? undefined : { id: branch.id, name: branch.name },
        address: versionIn(history, { branch_id: branch.id }).document,
      })),
  );
  const documents = await loadDocuments(
    services,
    heads.map(({ address }) => address),
  );
  return heads.map(({ address: _, ...head }, index) => ({ ...head, document: documents[index] }));
}

const named = ({
  entry: { id, name },
  document,
}: {
  entry: Pick<Holder, "id" | "name">;
  document: unknown;
}) => ({ id, name, document });

export const holders: Record<Dependent["type"], (services: Services) => Promise<Holder[]>> = {
  agent: agentBranches,
  tool: async (services) => (await tools(services).loadAll()).map(named),
  test: async (services) => (await library(services).loadAll()).map(named),
  environment_variable: async (services) =>
    (await variables(services).loadAll()).map(({ entry, document }) => ({
      id: entry.id,
      name: entry.label,
      document,
    })),
  hook: async ({ table }) =>
    (await hooks.list(table)).map(({ id, rule }) => ({ id, name: rule.name, document: rule })),
  subscription: async ({ table }) =>
    (await subscriptions.list(table)).map((document) => ({ id: document.id, name: document.url, document })),
};

export const usedTypeSchema = z.enum(["test", "agent", "tool", "environment_variable", "hook", "secret"]);
export type UsedType = z.infer<typeof usedTypeSchema>;

/** For each type, which documents can name one, and in which fields. Folders count as tests. */
const usage: Record<UsedType, { by: Dependent["type"][]; fields: string[]; inText?: RegExp }> = {
  test: { by: ["agent", "hook"], fields: ["test_id", "tests"] },
  agent: { by: ["hook"], fields: ["agent_id"] },
  tool: {
    by: ["agent", "test"],
    fields: ["tool_ids", "tool_id", "referenced_tool", "mocked_tool_ids", "tool_mock_overrides"],
  },
  environment_variable: {
    by: ["agent", "tool"],
    fields: ["env_var_label"],
    inText: /(?<=(?:system|secret)__env_)[\p{L}\p{N}_.-]+/gu,
  },
  hook: { by: ["subscription"], fields: ["hook_id"] },
  secret: {
    by: ["agent", "tool", "test", "environment_variable", "hook"],
    fields: ["secret", "secret_id", "token_secret"],
  },
};

/** A field holds a name, a list of them, something with an `id`, or a mapping by id. */
function namesAt(value: unknown): unknown[] {
  if (!isObject(value)) return [value].flat();
  return "id" in value ? [value.id] : Object.keys(value);
}

function namesIn(document: unknown, type: UsedType): unknown[] {
  const { fields, inText } = usage[type];
  if (typeof document === "string") return (inText && document.match(inText)) ?? [];
  if (typeof document !== "object" || document === null) return [];
  return Object.entries(document).flatMap(([key, value]) =>
    fields.includes(key) ? namesAt(value) : namesIn(value, type),
  );
}

/** The ids, by the names that documents call them. */
async function idsByName(services: Services, type: UsedType, ids: string[]): Promise<Map<unknown, string>> {
  if (type === "environment_variable") {
    const entries = await variables(services).catalog.read();
    return new Map(ids.flatMap((id) => entries.get(id) ?? []).map(({ label, id }) => [label, id]));
  }
  const inside = type === "test" ? withContents(await library(services).catalog.read(), ids) : [];
  return new Map([...ids, ...inside.map(({ id }) => id)].map((id) => [id, id]));
}

/** What names any of these, or anything inside a folder among them, and so would miss it. */
export async function findDependents(
  services: Services,
  type: UsedType,
  ids: string[],
): Promise<Dependent[]> {
  const wanted = await idsByName(services, type, ids);
  const ofType = async (holderType: Dependent["type"]) =>
    (await holders[holderType](services)).flatMap(({ document, ...holder }) => {
      const uses = [...new Set(namesIn(document, type).flatMap((name) => wanted.get(name) ?? []))];
      return uses.length > 0 ? [{ type: holderType, ...holder, uses }] : [];
    });
  return (await Promise.all(usage[type].by.map(ofType))).flat();
}
