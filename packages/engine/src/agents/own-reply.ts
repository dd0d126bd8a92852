import type { ToolCall, Turn } from "#core/conversation";
import { isObject, MAX_NESTING, nestsDeeperThan, textOf } from "#core/json";
import type { AgentOf } from "#core/schema/agent";
import { callsFrom } from "#core/unread/calls";
import { describeUnread, findUnread, type Source, type Unread } from "#core/unread/find-unread";
import { speakerOf } from "#core/unread/messages";
import { readErrorBody } from "../error-body";
import { Trouble } from "../fault";
import type { AgentReply } from "./connector";
import { readCalls } from "./own-calls";
import { otherFormatOf } from "./plain-reply";
import { type Found, itemsOf, pick, textsIn } from "./reply-path";

export type ReplyPaths = NonNullable<AgentOf<"http">["response"]>;

/** How to read the replies of the user's own agent, at one point of a conversation. */
export interface Reading {
  paths: ReplyPaths;
  mode: AgentOf<"http">["tool_calls"];
  conversation: Turn[];
}

/** What the paths found in a reply, as yet unchecked. */
export interface ReplyParts {
  text?: string;
  calls: unknown[];
  conversationId?: unknown;
  endsConversation: boolean;
  /** The text or the calls came from a list that repeats the conversation. */
  isSnapshot?: boolean;
  /** The stream that it came in never reached its closing event. */
  isCutOff?: boolean;
  sources: Source[];
}

/** Why a reply cannot be graded. */
export interface Flaw {
  flaw: string;
  /** The part that was not read, if that is why. */
  unread?: Unread;
  remedy?: string;
}

export type OwnReply = Omit<AgentReply, "latencyMs">;

export const tooDeep: Flaw = { flaw: `it is nested more than ${MAX_NESTING} deep` };

const showsCalls = ({ mode }: Reading) => mode === "reported" || mode === "requested";

/** Anthropic and the AI SDK keep calls in one list with the text. */
const isNoProse = ({ value }: Found) =>
  !(isObject(value) && /text|thinking|reasoning|step-start/.test(String(value.type)));

/** The parts of one message follow on from each other, and separate messages do not. */
function joinTexts(texts: (Found & { value: string })[]): string {
  const messageOf = (found?: Found) =>
    found && /^(.*\b(?:content|parts))\.\d+(\.\w+)?$/.exec(found.path)?.[1];
  const filled = texts.filter(({ value }) => value !== "");
  const pieces = filled.map((text, index) => {
    const message = messageOf(text);
    return index === 0 || (message && message === messageOf(filled[index - 1]))
      ? text.value
      : `\n\n${text.value}`;
  });
  return pieces.join("");
}

/** Applies the paths to a reply, or to one event of a stream. */
export function partsOf(body: unknown, reading: Reading, event?: { holdsText: boolean }): ReplyParts {
  const { paths, conversation } = reading;
  const at = (path: string) => pick({ value: body, path: "" }, path, conversation);
  const speaker = speakerOf(body);
  const textPath = paths.message ?? (typeof body === "string" ? "" : "message");
  const holdsText = event?.holdsText !== false && speaker !== "user" && speaker !== "tool";
  const texts = holdsText ? at(textPath).flatMap((found) => textsIn(found, event !== undefined)) : [];
  const callPaths = paths.tool_calls ? [paths.tool_calls] : ["tool_calls", "toolCalls"];
  const listed = showsCalls(reading) ? callPaths.map(at).find((found) => found.length > 0) : undefined;
  const calls = (listed ?? []).flatMap(itemsOf).filter(isNoProse);
  const ids = paths.conversation_id ? at(paths.conversation_id) : [];
  return {
    text: texts.length > 0 ? joinTexts(texts) : undefined,
    calls: calls.map(({ value }) => value),
    conversationId: ids.at(-1)?.value,
    endsConversation: at(paths.end_conversation ?? "end_conversation").some(({ value }) => value === true),
    isSnapshot: [...texts, ...calls].some(({ inConversation }) => inConversation),
    sources: [{ value: body, read: new Set([...texts, ...calls, ...ids].map(({ path }) => path)) }],
  };
}

/** For a reply that came in one piece, as bare text or as a JSON value. */
export function partsOfWhole(body: unknown, reading: Reading): ReplyParts | Flaw {
  const format = typeof body === "string" && otherFormatOf(body);
  if (format)
    return {
      flaw: `it is ${format}`,
      remedy: "Rehearse reads plain text, one JSON value, or server-sent events over http.",
    };
  return nestsDeeperThan(body, MAX_NESTING) ? tooDeep : partsOf(body, reading);
}

/** `received` is the reply as it came. */
export function troubleOf({ flaw, unread }: Flaw, received: string, remedy: string): Trouble {
  if (unread?.kind !== "error") return new Trouble("unusable", `${flaw}: ${received}`, remedy);
  // A flag or a status tells nothing of the cause, which may be anywhere in the reply.
  const isTelling = typeof unread.value === "object" || /\s/.test(String(unread.value));
  return new Trouble(
    "server_error",
    `${flaw}: ${isTelling ? readErrorBody(textOf(unread.value)).message : received}`,
    remedy,
  );
}

/**
 * The reply, if all of it was read. Text may be absent only from one that calls tools or hangs up: taking any other for
 * silence would let a wrong path pass every "never says" check. `made` are calls that are known without the reply.
 */
export function readOwnReply(parts: ReplyParts, reading: Reading, made: ToolCall[] = []): OwnReply | Flaw {
  const { text = "", endsConversation } = parts;
  const { mode, conversation, paths } = reading;
  const calls = readCalls(parts.calls, mode === "reported");
  if ("flaw" in calls) return calls;
  const unread = findUnread(parts.sources, {
    text,
    calls: [...made, ...calls],
    conversation,
    ignored: paths.ignore,
  });

  // No check counts a hidden agent's calls, so it is enough that the transcript and the judge get what shows of them.
  const signs = showsCalls(reading) ? [] : unread.flatMap((part) => (part.kind === "calls" ? part.sign : []));
  const glimpsed = callsFrom(signs);
  const first = unread.find(({ kind }) => !(glimpsed && kind === "calls"));
  const isSilent = parts.text === undefined && calls.length === 0 && !endsConversation;
  if (isSilent && first?.kind !== "error") {
    return { flaw: `it holds no text${first ? `, but ${describeUnread(first)}` : ""}` };
  }
  if (first) return { flaw: `it ${describeUnread(first)}`, unread: first };
  if (parts.isCutOff)
    return {
      flaw: "its stream stopped before its closing event",
      remedy: "End it with one, or with [DONE].",
    };
  if (mode === "requested") return { text, endsConversation, calls };
  return { text, endsConversation, calls: [], ranCalls: glimpsed ?? calls };
}
