import * as z from "zod";
import { isObject, type JsonObject, valueAt } from "#core/data/json";
import { headersSchema, secretReferenceSchema } from "#core/secrets/reference";
import { variablesSchema } from "#core/tests/schema";
import { toolConfigSchema } from "#core/tools/schema";

/** Where most of what a test run needs is kept. */
export const PROMPT_PATH = ["conversation_config", "agent", "prompt"];

const customLlmSchema = z.object({
  url: z.string(),
  model_id: z.string().nullish(),
  api_key: z
    .union([
      z.object({ secret_id: z.string() }),
      z.object({ env_var_label: z.string() }),
      secretReferenceSchema,
    ])
    .nullish(),
  request_headers: headersSchema.nullish(),
  auth_connection: z.unknown().optional(),
  api_version: z.string().nullish(),
  api_type: z.string().nullish(),
});
export type CustomLlm = z.infer<typeof customLlmSchema>;

const promptSchema = z.object({
  prompt: z.string().nullish(),
  llm: z.string().nullish(),
  temperature: z.number().nullish(),
  max_tokens: z.int().nullish(),
  reasoning_effort: z.string().nullish(),
  custom_llm: customLlmSchema.nullish(),
  tool_ids: z.array(z.string()).nullish(),
  tools: z.array(toolConfigSchema).nullish(),
  built_in_tools: z.record(z.string(), toolConfigSchema.partial().nullable()).nullish(),
  timezone: z.string().nullish(),
});
export type Prompt = z.infer<typeof promptSchema>;

/** The part of an ElevenLabs agent that shapes a text conversation. The rest is voice, telephony and analysis. */
export const agentDocumentSchema = z.object({
  name: z.string().nullish(),
  conversation_config: z.object({
    agent: z
      .object({
        first_message: z.string().nullish(),
        language: z.string().nullish(),
        dynamic_variables: z.object({ dynamic_variable_placeholders: variablesSchema.nullish() }).nullish(),
        prompt: promptSchema.nullish(),
      })
      .nullish(),
  }),
});

function listAt(document: unknown, path: string[]): unknown[] {
  const list = valueAt(document, path.join("."));
  return Array.isArray(list) ? list : [];
}

export function toolIdsOf(document: unknown): string[] {
  return listAt(document, [...PROMPT_PATH, "tool_ids"]).filter((id) => typeof id === "string");
}

/** Mappings merge key by key. Anything else, lists and null included, takes the stored value's place. */
function layered(stored: JsonObject, override: JsonObject, whole: string[] = []): JsonObject {
  const changed = Object.entries(override).map(([key, value]) => {
    const below = Object.hasOwn(stored, key) ? stored[key] : undefined;
    // A reference to a secret has one of several forms, and two merged would be neither.
    const merges = isObject(below) && isObject(value) && !("secret_id" in below || "env_var_label" in below);
    return [key, merges && !whole.includes(key) ? layered(below, value, whole) : value];
  });
  return { ...stored, ...Object.fromEntries(changed) };
}

/** The agent that a run's `agent_config_override` asks for. The fields in `whole` are replaced, not merged. */
export function withOverride(stored: JsonObject, override: JsonObject, whole: string[] = []): JsonObject {
  const given = Object.fromEntries(Object.entries(override).filter(([, value]) => value != null));
  const merged = layered(stored, given, whole);
  // A workflow is a graph: one merged with another would keep the nodes that were removed.
  if (valueAt(given, "workflow.nodes")) merged.workflow = given.workflow;
  const prompt = valueAt(given, PROMPT_PATH.join("."));
  const inline = listAt(stored, [...PROMPT_PATH, "tools"]);
  if (!isObject(prompt) || prompt.tools || inline.length === 0) return merged;

  // The stored inline list mirrors tool_ids and built_in_tools, so it must not bring back what they drop.
  const isCurrent = (tool: JsonObject) =>
    tool.type === "system"
      ? valueAt(prompt.built_in_tools, String(tool.name)) === undefined
      : !prompt.tool_ids;
  const tools = inline.filter((tool) => isObject(tool) && isCurrent(tool));
  return layered(merged, { conversation_config: { agent: { prompt: { tools } } } });
}
