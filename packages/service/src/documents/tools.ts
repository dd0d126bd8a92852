import type { Services } from "#pipeline/ports";
import { searchFor } from "../paging";
import { ACCESS_INFO } from "../schemas/shared";
import type { ToolDocument, ToolPage, ToolQuery, ToolView } from "../schemas/tools";
import type { SecretUse } from "../secrets/hosts";
import { defineCollection, etagOf, type Filed, type Loaded } from "./collection";

export interface ToolEntry extends Filed {
  name: string;
  type: string;
  uses: SecretUse;
}

export const tools = defineCollection<ToolEntry, ToolDocument>({ name: "tools", noun: "tool" });

export function viewTool({ entry, document }: Loaded<Filed, ToolDocument>): ToolView {
  return {
    ...document,
    id: entry.id,
    etag: etagOf(entry),
    access_info: ACCESS_INFO,
    usage_stats: { avg_latency_secs: 0 },
  };
}

export const getTool = async (services: Services, id: string) => viewTool(await tools(services).need(id));

export async function listTools(services: Services, query: ToolQuery): Promise<ToolPage> {
  const hasName = searchFor(query.search);
  const fits = ({ name, type }: ToolEntry) => hasName(name) && (query.types?.includes(type) ?? true);
  const { items, ...page } = await tools(services).page(
    (entries) => [...entries.values()].filter(fits),
    query,
    viewTool,
  );
  return { tools: items, ...page };
}
