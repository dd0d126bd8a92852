import { explainIssues } from "#core/data/explain-issues";
import { isObject, type JsonObject, nestsDeeperThan, parseJson } from "#core/data/json";
import type { Problem } from "#core/data/problem";
import {
  type ConversationDocument,
  conversationDocumentSchema,
  conversationIn,
  unreadInTranscript,
} from "../elevenlabs/conversation";
import { inWireCase } from "../elevenlabs/snake-case";
import { MAX_NESTING } from "../made-tests/json-text";
import type { Conversation, LineProblem } from "./conversation";
import { tooManyCredentials, withoutCredentials } from "./conversation-secrets";
import { readOpenAiRecord } from "./read-messages";
import { readTranscript } from "./read-transcript";

export interface ReadConversation extends Conversation {
  /** False when the file gave no id, so that `id` is made from the file's name. */
  isNamed: boolean;
  /** What ElevenLabs wrote, when it is one of theirs. */
  document?: ConversationDocument;
}

export interface ReadConversations {
  conversations: ReadConversation[];
  problems: LineProblem[];
}

/** A value that should be one conversation, and where it stands. */
interface Entry {
  value: unknown;
  line?: number;
  path: Problem["path"];
}

type Unnamed = Omit<ReadConversation, "id" | "isNamed"> & { id?: string };

const isMessage = (value: unknown): value is JsonObject => isObject(value) && "role" in value;

function entriesIn(entry: Entry): Entry[] {
  const { value, path } = entry;
  if (Array.isArray(value) && !value.some(isMessage)) {
    return value.map((item, index) => ({ ...entry, value: item, path: [...path, index] }));
  }
  if (!isObject(value) || "messages" in value || "transcript" in value) return [entry];
  // The wrappers of a list of conversations, and of a post-call webhook's body.
  const wrapper = path.length === 0 && ["conversations", "data"].find((key) => key in value);
  return wrapper ? entriesIn({ ...entry, value: value[wrapper], path: [wrapper] }) : [entry];
}

/** `line` is given for one line of a file. For a whole file, it is known only when the parser tells a position. */
function syntaxProblem(text: string, line?: number): LineProblem[] {
  try {
    JSON.parse(text);
    return [];
  } catch (error) {
    const [cause = "", position] = String(error).split(/ (?:in JSON )?at position /);
    const before = position && text.slice(0, Number.parseInt(position, 10));
    const message = `This is not valid JSON: ${cause.replace(/^SyntaxError: |, (\.\.\.)?".*$/gs, "")}.`;
    return [{ line: line ?? before?.split("\n").length, message }];
  }
}

/** One JSON document, or one on each line. */
function parseEntries(text: string): { entries: Entry[]; problems: LineProblem[] } {
  const whole = parseJson(text);
  if (whole !== undefined) return { entries: entriesIn({ value: whole, path: [] }), problems: [] };
  const lines = text
    .split("\n")
    .flatMap((own, index) => (own.trim() ? [{ text: own, line: index + 1, path: [] }] : []));
  const isWhole = (line?: { text: string }) => /^[[{].*[\]}]\s*$/s.test(line?.text ?? "");
  if (!isWhole(lines[0]) && !isWhole(lines.at(-1))) return { entries: [], problems: syntaxProblem(text) };

  const parsed = lines.map((line) => ({ ...line, value: parseJson(line.text) }));
  const problems = parsed.flatMap((one) =>
    one.value === undefined ? syntaxProblem(one.text, one.line) : [],
  );
  const entries = parsed.filter(({ value }) => value !== undefined);
  // A log with one message on each line is one conversation.
  if (isMessage(entries[0]?.value))
    return { entries: [{ value: entries.map(({ value }) => value), path: [] }], problems };
  return { entries: entries.flatMap(entriesIn), problems };
}

function readElevenLabs(written: JsonObject): Unnamed | Problem[] {
  const value = withoutCredentials(inWireCase(written));
  const document = conversationDocumentSchema.safeParse(value).data;
  if (!document) return explainIssues(conversationDocumentSchema, value);
  const turns = document.transcript;
  const stray = turns.findIndex(
    (turn) => turn.message === undefined && ("content" in turn || "text" in turn),
  );
  if (stray >= 0) return [{ path: [], message: `transcript[${stray}] must have its text under "message".` }];
  const unread = unreadInTranscript(document);
  if (unread.length > 0) return unread;
  return { ...conversationIn(document, ""), id: document.conversation_id || undefined, document };
}

function readOpenAi(original: JsonObject): Unnamed | Problem[] {
  const written = withoutCredentials(original);
  const read = readOpenAiRecord(written);
  if ("problems" in read) return read.problems;
  const id = [written.conversation_id, written.id].find(
    (one) => typeof one === "number" || (typeof one === "string" && one),
  );
  const variables = [written.dynamic_variables, written.variables].find(isObject);
  return { id: id === undefined ? undefined : String(id), turns: read.turns, variables };
}

function readEntry(value: unknown): Unnamed | Problem[] {
  if (nestsDeeperThan(value, MAX_NESTING))
    return [{ path: [], message: `Values are nested more than ${MAX_NESTING} deep.` }];
  const written = Array.isArray(value) ? { messages: value } : value;
  if (!isObject(written) || !("transcript" in written || "messages" in written)) {
    const message =
      'A conversation must have "messages", in OpenAI\'s chat form, or "transcript", in ElevenLabs\'.';
    return [{ path: [], message }];
  }
  const excess = tooManyCredentials(written);
  if (excess.length > 0) return excess;
  if (!("messages" in written)) return readElevenLabs(written);
  const { messages: transcript, ...rest } = written;
  const isTheirs =
    Array.isArray(transcript) && transcript.some((turn) => isMessage(turn) && "message" in turn);
  return isTheirs ? readElevenLabs({ ...rest, transcript }) : readOpenAi(written);
}

function readJson(text: string): { conversations: Unnamed[]; problems: LineProblem[] } {
  const { entries, problems } = parseEntries(text);
  const conversations = entries.flatMap(({ value, line, path }) => {
    const read = readEntry(value);
    if (!Array.isArray(read)) return [read];
    const position = path.at(-1);
    const where = typeof position === "number" ? `Conversation ${position + 1}: ` : "";
    for (const { message } of read) problems.push({ line, message: where + message });
    return [];
  });
  return { conversations, problems };
}

function readPlain(text: string): { conversations: Unnamed[]; problems: LineProblem[] } {
  const { conversations, problems } = readTranscript(text);
  const excess = conversations.flatMap(tooManyCredentials);
  if (excess.length > 0) return { conversations: [], problems: [...problems, ...excess] };
  return { conversations: conversations.map((turns) => ({ turns: withoutCredentials(turns) })), problems };
}

/** OpenAI chat messages, ElevenLabs conversations or a plain transcript. `name` names those that have no id. */
export function readConversations(text: string, name: string): ReadConversations {
  if (text.trim() === "") return { conversations: [], problems: [{ message: "The file is empty." }] };
  // A transcript may open with a bracket too, as in "[00:01] User: hello".
  const { conversations, problems } = /^\s*(\{|\[\s*[[\]{"])/.test(text) ? readJson(text) : readPlain(text);
  if (conversations.length + problems.length === 0)
    problems.push({ message: "There is no conversation in this." });
  const named = conversations.map((conversation, index) => ({
    ...conversation,
    id: conversation.id ?? (conversations.length > 1 ? `${name}-${index + 1}` : name),
    isNamed: conversation.id !== undefined,
  }));
  return { conversations: named, problems };
}
