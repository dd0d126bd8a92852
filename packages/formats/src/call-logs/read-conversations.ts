import { groupBy } from "#core/data/group-by";
import { parseJson } from "#core/data/json";
import { counted } from "#core/text/wording";
import type { LineProblem } from "./conversation";
import { tooManyCredentials, withoutCredentials } from "./conversation-secrets";
import { readTranscript } from "./read-transcript";
import type { Reading, Unnamed } from "./reader";
import { type Entry, type Found, findConversations } from "./readers";

export interface ReadConversation extends Unnamed {
  id: string;
  /** False when the file gave no id, so that `id` is made from the file's name. */
  isNamed: boolean;
}

export interface ReadConversations {
  conversations: ReadConversation[];
  problems: LineProblem[];
}

/** A transcript may open with a bracket too, as in "[00:01] User: hello". */
export const isJson = (text: string) => /^\s*(\{|\[\s*[[\]{"])/.test(text);

export const idByPlace = (name: string, index: number, count: number) =>
  count > 1 ? `${name}-${index + 1}` : name;

const MAX_ALIKE = 3;

/** Problems that differ only in their places and ids become the first of them, with a count. */
export function foldAlike<Problem extends { message: string }>(problems: Problem[]): Problem[] {
  const kinds = groupBy(problems, ({ message }) => message.replace(/(span\.|id ")[^."]+|\d+/g, ""));
  return [...kinds.values()].flatMap((alike) => {
    const [first] = alike;
    if (!first || alike.length <= MAX_ALIKE) return alike;
    return {
      ...first,
      message: `${first.message.replace(/\.?$/, ".")} The same goes for ${counted(alike.length - 1, "more place")}.`,
    };
  });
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
function parseEntries(text: string): { entries: Entry<number | undefined>[]; problems: LineProblem[] } {
  const whole = parseJson(text);
  if (whole !== undefined) return { entries: [{ value: whole, source: undefined, path: [] }], problems: [] };
  const lines = text
    .split("\n")
    .flatMap((own, index) => (own.trim() ? [{ text: own, line: index + 1 }] : []));
  const isWhole = (line?: { text: string }) => /^[[{].*[\]}]\s*$/s.test(line?.text ?? "");
  if (!isWhole(lines[0]) && !isWhole(lines.at(-1))) return { entries: [], problems: syntaxProblem(text) };

  const parsed = lines.map((line) => ({ ...line, value: parseJson(line.text) }));
  const problems = parsed.flatMap((one) =>
    one.value === undefined ? syntaxProblem(one.text, one.line) : [],
  );
  const entries = parsed.flatMap(({ value, line }) =>
    value === undefined ? [] : { value, source: line, path: [] },
  );
  return { entries, problems };
}

/** A credential may be named only in a part of the record that is not kept, so the two are searched together. */
function readMasked({ value, read }: Found<unknown>): Reading {
  const whole = read();
  if ("problems" in whole) return whole;
  // A turn that only marks what is missing is for grading, and would make a test of nothing.
  const turns = whole.turns.filter(
    (turn) => turn.role === "user" || !turn.incomplete || turn.text || turn.calls,
  );
  const reading = { ...whole, turns };
  const problems = tooManyCredentials([value, reading]);
  return problems.length > 0 ? { problems } : withoutCredentials({ value, reading }).reading;
}

function readJson(text: string): { conversations: Unnamed[]; problems: LineProblem[] } {
  const { entries, problems } = parseEntries(text);
  const conversations = findConversations(entries).flatMap((found) => {
    const read = readMasked(found);
    if (!("problems" in read)) return [read];
    const position = found.path.at(-1);
    const where = typeof position === "number" ? `Conversation ${position + 1}: ` : "";
    for (const { message } of read.problems) problems.push({ line: found.source, message: where + message });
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

/** The conversations of a file in any form, without their credentials. `name` names those that have no id. */
export function readConversations(text: string, name: string): ReadConversations {
  if (text.trim() === "") return { conversations: [], problems: [{ message: "The file is empty." }] };
  const { conversations, problems } = isJson(text) ? readJson(text) : readPlain(text);
  if (conversations.length + problems.length === 0)
    problems.push({ message: "There is no conversation in this." });
  const named = conversations.map((conversation, index) => ({
    ...conversation,
    id: conversation.id ?? idByPlace(name, index, conversations.length),
    isNamed: conversation.id !== undefined,
  }));
  return { conversations: named, problems };
}
