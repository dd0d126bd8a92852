import * as z from "zod";
import type { ToolCall, Turn } from "#core/conversations/conversation";
import { OpenCalls } from "#core/conversations/conversation";
import { MAX_NESTING, nestsDeeperThan, textOf, valueAt } from "#core/data/json";
import { type Problem, withPath } from "#core/data/problem";
import { unreadArguments } from "../unread/calls";
import { isFailure, reportsFailure } from "../unread/endings";
import { describeUnread } from "../unread/find-unread";
import type { Forbidden } from "../unread/forbidden";
import { problemsOf, searchMessage, unreadBesideMessages, unreadInMessage } from "../unread/in-files";
import { readParts } from "../unread/messages";
import type { ReadOptions } from "./reader";

const partSchema = z.union([
  z.string(),
  z.looseObject({ type: z.string().nullish(), text: z.string().nullish(), refusal: z.string().nullish() }),
]);

const contentSchema = z
  .union([z.string(), z.array(partSchema)], "Expected text, a list of parts, or null")
  .nullish()
  .refine(
    (content) =>
      !Array.isArray(content) ||
      content.every((part) => typeof part === "string" || !/tool|function/.test(part.type ?? "")),
    'Expected tool calls in "tool_calls" and results in messages of the role "tool", not in content',
  )
  .transform((content) => readParts(content).text);

const textPartsSchema = z.array(z.object({ type: z.literal("text"), text: z.string() })).min(1);

/** Some recorders keep a tool's result as the JSON value that it was. */
const resultSchema = z
  .unknown()
  .optional()
  .transform((content) => {
    const parts = Array.isArray(content) ? textPartsSchema.safeParse(content).data : undefined;
    return parts ? parts.map((part) => part.text).join("") : textOf(content ?? "");
  });

const functionSchema = z.looseObject({
  name: z.string("Expected the name of the tool").min(1, "Expected the name of the tool"),
  arguments: z.unknown().optional(),
});

const assistantSchema = z.object({
  role: z.literal("assistant"),
  content: contentSchema,
  refusal: z.string().nullish(),
  tool_calls: z.array(z.looseObject({ id: z.string().nullish(), function: functionSchema })).nullish(),
  function_call: functionSchema.nullish(),
});

const messagesSchema = z.array(
  z.discriminatedUnion(
    "role",
    [
      z.object({ role: z.enum(["system", "developer"]) }),
      z.object({ role: z.literal("user"), content: contentSchema }),
      assistantSchema,
      z.looseObject({
        role: z.enum(["tool", "function"]),
        content: resultSchema,
        tool_call_id: z.string().nullish(),
        name: z.string().nullish(),
        is_error: z.boolean().nullish(),
      }),
    ],
    'Expected a message whose role is "user", "assistant", "tool" or "system", in lower case',
  ),
  "Expected a list of OpenAI chat messages",
);

function callsOf(message: z.infer<typeof assistantSchema>, position: number): ToolCall[] {
  const older = message.function_call ? [{ id: undefined, function: message.function_call }] : [];
  return (message.tool_calls?.length ? message.tool_calls : older).map((call, index) => ({
    id: call.id || `call_${position}_${index}`,
    name: call.function.name,
    arguments: textOf(call.function.arguments ?? ""),
  }));
}

function argumentProblems(
  { tool_calls, function_call }: z.infer<typeof assistantSchema>,
  forbidden?: Forbidden,
): Problem[] {
  const calls = tool_calls?.length ? tool_calls : [function_call && { function: function_call }];
  return calls.flatMap((call, index) => {
    const key =
      call &&
      !call.function.arguments &&
      unreadArguments(call, forbidden?.byArguments(call.function.name) ?? false);
    const message = `The call might hold its arguments at "${key}", which is not read. Put them in "function.arguments".`;
    return key ? [{ path: tool_calls?.length ? ["tool_calls", index] : ["function_call"], message }] : [];
  });
}

/** The paths of a message that were read. Those of a content's other parts are left to be searched. */
function pathsRead(message: unknown): string[] {
  const parts = valueAt(message, "content");
  const texts = Array.isArray(parts)
    ? parts.flatMap((part, index) =>
        typeof part === "string" ? `content.${index}` : `content.${index}.text`,
      )
    : ["content"];
  return [...texts, "tool_calls", "refusal"];
}

/** Paths start at the list. */
export function readOpenAiMessages(
  messages: unknown,
  { forbidden }: ReadOptions = {},
): { turns: Turn[] } | { problems: Problem[] } {
  if (nestsDeeperThan(messages, MAX_NESTING))
    return { problems: [{ path: [], message: `Values are nested more than ${MAX_NESTING} deep.` }] };
  const parsed = messagesSchema.safeParse(messages);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => ({
      path: path.filter((key) => typeof key !== "symbol"),
      message,
    }));
    return { problems };
  }

  const turns: Turn[] = [];
  const problems: Problem[] = [];
  const openCalls = new OpenCalls();
  for (const [position, message] of parsed.data.entries()) {
    const written = valueAt(messages, String(position));
    const refuse = (found: Problem[]) =>
      problems.push(...found.map((one) => ({ ...one, path: [position, ...one.path] })));
    if (message.role === "user") {
      // What a user attaches is no concern of the checks, but some logs keep the agent's answer beside the question.
      const known = { text: message.content, calls: [], hasNotes: true };
      refuse(unreadInMessage(written, pathsRead(written), known));
      turns.push({ role: "user", text: message.content });
    } else if (message.role === "assistant") {
      const calls = callsOf(message, position);
      const text = [message.content, message.refusal].filter(Boolean).join("\n\n");
      const unread = searchMessage(written, pathsRead(written), {
        text,
        calls,
        conversation: turns.slice(-1),
        forbidden,
      });
      refuse([...argumentProblems(message, forbidden), ...problemsOf(unread)]);
      openCalls.open(calls);
      const cut = unread.find(({ kind }) => kind === "cut");
      const incomplete = cut && `its reply ${describeUnread(cut)}`;
      turns.push({
        role: "agent",
        text,
        ...(calls.length > 0 && { calls }),
        ...(incomplete && { incomplete }),
      });
    } else if (message.role === "tool" || message.role === "function") {
      const { content: value, tool_call_id: id, name } = message;
      const failed = reportsFailure(message);
      if (openCalls.answer({ id, name }, { value, is_error: failed })) continue;
      const label = id ? ` with the id "${id}"` : "";
      problems.push({ path: [position], message: `No earlier call${label} waits for this tool result.` });
    }
  }
  return problems.length > 0 ? { problems } : { turns };
}

/** A recording's `messages`, if nothing of the conversation stands beside them. Paths start at the record. */
export function readOpenAiRecord(
  record: unknown,
  options?: ReadOptions,
  readMessages = readOpenAiMessages,
): { turns: Turn[] } | { problems: Problem[] } {
  const read = readMessages(valueAt(record, "messages"), options);
  const problems =
    "problems" in read
      ? read.problems.map(({ path, message }) => ({ path: ["messages", ...path], message }))
      : unreadBesideMessages(record, "messages", read.turns);
  // A failed conversation is worth importing, but it cannot show that something never happened.
  const status = valueAt(record, "status");
  if (options?.forbidden && isFailure("status", status))
    problems.push(...problemsOf([{ kind: "error", path: "status", value: status }]));
  return problems.length > 0 ? { problems: problems.map(withPath) } : read;
}
