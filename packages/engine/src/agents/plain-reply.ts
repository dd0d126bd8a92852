import { parseJson } from "#core/json";

export const startsAsEventStream = (text: string) =>
  /^\s*(:.*\s+|(event|id|retry):.*\s+)*data:/.test(text.slice(0, 1000));

/** Whether a text starts as a JSON object does, and is not one. */
export const isBrokenJson = (text: string) => /^\s*\{\s*"/.test(text) && parseJson(text) === undefined;

const formats: [what: string, test: (text: string) => boolean][] = [
  ["a web page", (text) => /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b/i.test(text)],
  ['a stream of prefixed lines, such as 0:"..."', (text) => /^\s*[\da-z]{1,2}:["[{]/.test(text)],
  [
    "a stream of JSON values, or JSON that was cut off",
    (text) => isBrokenJson(text.replace(/^\s*\[/, "")) && parseJson(text) === undefined,
  ],
  ["a stream of events", startsAsEventStream],
  ["not UTF-8 text", (text) => text.includes("\0") || text.includes("\ufffd")],
  [
    "a value that was turned into text by mistake",
    (text) => /^(\[object \w+\]|undefined|null)+$/.test(text.trim()),
  ],
];

/** What a reply of bare text really is, if it is not the agent's words. */
export function otherFormatOf(text: string): string | undefined {
  return formats.find(([, test]) => test(text))?.[0];
}
