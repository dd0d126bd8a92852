import * as z from "zod";
import { namesCredential } from "../secrets/guess";
import { headersSchema } from "../secrets/reference";
import { functionToolSchema, type ToolSpec } from "./schema";

export const mcpServerSchema = z.object({
  mcp: z
    .union([z.string().min(1), z.array(z.string()).min(1)])
    .describe("An MCP server's URL, or the command that starts one, with its arguments"),
  headers: headersSchema.optional(),
});
export type McpServer = z.infer<typeof mcpServerSchema>;

/** The planner fills in `listed`, so that all trials of a run know the same tools. */
export const mcpToolsSchema = mcpServerSchema.extend({ listed: z.array(functionToolSchema).optional() });
export type McpTools = z.infer<typeof mcpToolsSchema>;

export function mcpOf({ tools }: { tools?: ToolSpec[] | McpTools }): McpTools | undefined {
  return Array.isArray(tools) ? undefined : tools;
}

const toolsSchema = z.array(
  z.object({ name: z.string().min(1), description: z.string().nullish(), inputSchema: z.looseObject({}) }),
);
const resultSchema = z.object({ tools: toolsSchema, nextCursor: z.null().optional() });
const listSchema = z.union([
  toolsSchema,
  resultSchema.transform(({ tools }) => tools),
  z.object({ result: resultSchema }).transform(({ result }) => result.tools),
]);

/** The whole answer to `tools/list`, its result or only its tools. Undefined for all else, and for one page of several. */
export function readToolList(answer: unknown): McpTools["listed"] {
  return listSchema.safeParse(answer).data?.map(({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, ...(description && { description }), parameters: inputSchema },
  }));
}

/** Such as `--api-key KEY`, `TOKEN=KEY`, `Authorization: KEY`, or a URL with a password or a key in its query. */
function holdsCredential(argument: string, before = ""): boolean {
  const names = Array.from(argument.matchAll(/(?:^|[?&])-*([\w-]+)[=:]\s*\S/g), ([, name = ""]) => name);
  const flag = /^-+([\w-]+)$/.exec(before)?.[1];
  return Boolean(URL.parse(argument)?.password) || [...names, ...(flag ? [flag] : [])].some(namesCredential);
}

export function commandFault({ mcp, headers }: McpServer): string | undefined {
  if (typeof mcp === "string") return undefined;
  if (headers) return 'An MCP command is sent no "headers". Remove them.';
  return mcp.some((argument, index) => holdsCredential(argument, mcp[index - 1]))
    ? "The MCP command seems to hold a credential, and is stored with the run. Pass it in the environment, which the command inherits."
    : undefined;
}
