import type * as z from "zod";
import { isObject } from "#core/data/json";
import type { functionToolSchema, ToolConfig, ToolSpec } from "#core/tools/schema";
import type { ToolDocument } from "#service/schemas/tools";
import { Binding } from "../form/binding";

type FunctionTool = z.infer<typeof functionToolSchema>;

const isFunction = (spec: ToolSpec): spec is FunctionTool => "function" in spec && isObject(spec.function);
const isStored = (spec: ToolSpec): spec is ToolDocument => "tool_config" in spec;

/** A tool may be written in three forms. The form edits the one that can hold everything. */
function asStored(spec: ToolSpec): ToolDocument {
  if (isStored(spec)) return spec;
  return { tool_config: isFunction(spec) ? { ...spec.function, type: "function" } : spec };
}

/** Back in the form that it was written in, unless that has no room for its mocks. */
function asWritten(tool: ToolDocument, original: ToolSpec): ToolSpec {
  if (isStored(original) || tool.mocks) return tool;
  if (!isFunction(original)) return tool.tool_config;
  const { type: _type, description, parameters, ...rest } = tool.tool_config;
  const edited = {
    ...rest,
    description: description ?? undefined,
    parameters: isObject(parameters) ? parameters : undefined,
  };
  return { ...original, function: edited };
}

/** A problem's path may follow any of the forms, so each is brought to the stored one. */
export function storedBinding(binding: Binding<ToolSpec>): Binding<ToolDocument> {
  return withToolPaths(binding.as(asStored(binding.value), (tool) => asWritten(tool, binding.value)));
}

export function withToolPaths({ value, set, problems }: Binding<ToolDocument>): Binding<ToolDocument> {
  const moved = problems.map((problem) => {
    const { path } = problem;
    const [first, ...rest] = path;
    if (first === undefined || ["tool_config", "mocks", "response_mocks"].includes(String(first)))
      return problem;
    return { ...problem, path: ["tool_config", ...(first === "function" ? rest : path)] };
  });
  return new Binding(value, set, moved);
}

export function nameOfTool(spec: ToolSpec): { name: string; url?: string } {
  const { name, api_schema } = asStored(spec).tool_config;
  return { name, url: api_schema?.url };
}

const noParameters = { type: "object", properties: {} };

export const blankFunction: FunctionTool = {
  type: "function",
  function: { name: "", parameters: noParameters },
};
export const blankClientTool: ToolConfig = {
  type: "client",
  name: "",
  description: "",
  expects_response: true,
};
export const blankWebhook: ToolConfig = {
  type: "webhook",
  name: "",
  description: "",
  api_schema: { url: "", method: "POST" },
};

export const builtInTools: Record<string, string> = {
  end_call: "End the conversation",
  transfer_to_number: "Transfer to a person",
  transfer_to_agent: "Transfer to another agent",
  language_detection: "Switch language",
  skip_turn: "Stay silent",
  play_keypad_touch_tone: "Press keypad keys",
  voicemail_detection: "Detect voicemail",
};

export const builtInTool = (name: string): ToolConfig => ({
  type: "system",
  name,
  params: { system_tool_type: name },
});
