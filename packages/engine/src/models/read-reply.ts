import * as z from "zod";
import type { JsonObject } from "#core/data/json";
import { isFieldOfCall } from "#formats/unread/calls";
import { names, namesCall, snakeCase } from "#formats/unread/names";
import type { ModelReply } from "./model-api";

// What both wire formats need in order to tell a reply that was read whole from one that was not.

const count = (value: unknown) => (typeof value === "number" && value > 0 ? value : 0);

/** Gemini counts its thinking in the total only. */
export function tokensOf(input: unknown, output: unknown, total: unknown): ModelReply["tokens"] {
  const read = count(input);
  return { input: read, output: Math.max(count(output), count(total) - read) };
}

const finished =
  /^(|stop|tool_calls?|function_call|eos(_token)?|end_turn|stop_sequence|tool_use|completed?)$/i;
const atLimit = /length|max_(output_)?tokens|context_window/i;
/** Gemini passes on its own names, some after a prefix: `content_filter: PROHIBITED_CONTENT`. */
const filtered = /content_filter|safety|recitation|prohibited|blocklist|spii|sensitive|guardrail/i;
export const droppedCall = /malformed|unexpected_tool_call|too_many_tool_calls|function_call_filter/i;

/** What a finish reason says of a reply. Only a reason that is known to mean "finished" leaves it whole. */
export function readFinishReason(reason: string): Pick<ModelReply, "cutOff" | "flaw"> {
  if (finished.test(reason)) return {};
  const given = `(finish_reason: ${reason})`;
  if (droppedCall.test(reason)) return unread(`it tried a tool call that the provider dropped ${given}`);
  if (filtered.test(reason))
    return { flaw: { kind: "content_filter", detail: `its reply was withheld ${given}` } };
  return {
    cutOff: `it was cut off ${atLimit.test(reason) ? "at the token limit" : "by its server"} ${given}`,
  };
}

export function unread(detail: string): Pick<ModelReply, "flaw"> {
  return { flaw: { kind: "unread", detail } };
}

const part = z.object({
  type: z.string().default("text"),
  text: z.string().optional().catch(undefined),
  refusal: z.string().optional().catch(undefined),
});
export const contentSchema = z.union([z.string(), z.array(part)]).nullish();

/** Reasoning and citations are not said to the user. */
const unspoken = /think|reason|^reference$/;

export function readContent(content: z.infer<typeof contentSchema>): Pick<ModelReply, "text" | "flaw"> {
  if (!Array.isArray(content)) return { text: content ?? "" };
  const spoken = content.filter(({ type }) => !unspoken.test(type));
  const other = spoken.find(
    ({ type, text, refusal }) => !/text$|^refusal$/.test(type) || (text ?? refusal) === undefined,
  );
  return {
    text: spoken.map(({ text, refusal }) => text || refusal).join(""),
    ...(other && unread(`it has a content part of type ${other.type} that is no plain text`)),
  };
}

/** What providers attach for their own use, and want back. */
const opaque = /^(extra_content|encrypted_content|tool_plan)$/;

/** Whether a field might hold speech, calls, their arguments or an error. */
function isTelling(key: string, value: unknown): boolean {
  if (key === "role" || !holdsAnything(value)) return false;
  const name = snakeCase(key);
  if ([opaque, names.aside, names.attribute].some((pattern) => pattern.test(name))) return false;
  return names.speech.test(name) || names.error.test(name) || namesCall(name) || isFieldOfCall(name);
}

/** A flaw if any of the objects has such a field beside those of its schema. */
export function unreadField(objects: JsonObject[], { shape }: { shape: object }) {
  for (const object of objects) {
    const key = Object.keys(object).find((key) => !(key in shape) && isTelling(key, object[key]));
    if (key) return unread(`it has a field "${key}", which is not OpenAI's`);
  }
  return undefined;
}

/** Servers fill the fields that they do not use with nulls, empty values and a role. */
export function holdsAnything(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return Boolean(value);
  return Object.entries(value).some(([key, inner]) => key !== "role" && holdsAnything(inner));
}

/** For a reply that is the model's, but not in the form that we know. Asking again would hide what it held. */
export function misshapen({ issues }: z.ZodError, tokens: ModelReply["tokens"]): ModelReply {
  return {
    text: "",
    calls: [],
    tokens,
    ...unread(`its ${issues[0]?.path.join(".")} is not in OpenAI's form`),
  };
}
