import { isObject, MAX_NESTING, nestsDeeperThan, parseJson } from "#core/data/json";
import { reportsFailure } from "#formats/unread/endings";

/** Whether a text's first line, after any comments and names, is an event's data. */
export function startsAsEventStream(text: string): boolean {
  const lines = text.slice(0, 4000).split("\n");
  const first = lines.find((line) => !/^(\s*$|(event|id|retry)?:)/.test(line)) ?? "";
  // A sentence may start "data: 5 GB" too.
  return first.startsWith("data:") && (/^data: ?[[{"]/.test(first) || /\n(data:|\r?\n$)|^event:/.test(text));
}

/** Whether a text starts as a JSON object does, and is not one. */
export const isBrokenJson = (text: string) => /^\s*\{\s*"/.test(text) && parseJson(text) === undefined;

/** A server that has begun its answer can report an error only by adding it to the end. */
function endsInError(text: string): boolean {
  const trimmed = text.trimEnd();
  const last =
    trimmed.endsWith("}") && (parseJson(trimmed) ?? parseJson(trimmed.slice(trimmed.lastIndexOf("\n") + 1)));
  const isReport =
    isObject(last) && "error" in last && !nestsDeeperThan(last, MAX_NESTING) && reportsFailure(last);
  return isReport || text.includes('Traceback (most recent call last):\n  File "');
}

type Format = [what: string, test: (text: string) => boolean];

/** No agent means to say these, wherever in its reply they stand. */
const neverSpeech: Format[] = [
  ['a stream of prefixed lines, such as 0:"..."', (text) => /^\s*[\da-z]{1,2}:("|\[?\{"|\[["\]])/.test(text)],
  ["a stream of events", (text) => startsAsEventStream(text) || /^data:.*\r?\n\r?\ndata:/m.test(text)],
  ["the report of an error", (text) => /^\s*(Traceback \(most|\{\s*"error")/.test(text) && endsInError(text)],
  [
    "a value that was turned into text by mistake",
    (text) => /^(\[object \w+\]|undefined|null|<(\w+ object \S+|[\w.]+ object) at 0x\w+>)$/.test(text.trim()),
  ],
];

/** An agent may quote these in a message, but they are not its words when they are all that came. */
const notBareSpeech: Format[] = [
  [
    "a web page",
    (text) => /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|title|h1>\d{3}|error)\b/i.test(text),
  ],
  [
    "a stream of JSON values, or JSON that was cut off",
    (text) => /^[\s\p{Cc}]*(\[?\{\s*["']|\["|"[^\n]*"\r?\n")/u.test(text) && parseJson(text) === undefined,
  ],
  ["the report of an error", endsInError],
  ["not UTF-8 text", (text) => text.includes("\0") || text.includes("\ufffd")],
];

/** What a text really is, if it is not the agent's words. `isBare` if it is the whole reply. */
export function otherFormatOf(text: string, isBare: boolean): string | undefined {
  return [...neverSpeech, ...(isBare ? notBareSpeech : [])].find(([, test]) => test(text))?.[0];
}
