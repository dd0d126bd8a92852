import { itemsOf, type Written, writtenAt } from "#service/planning/written";
import type { Position, Problems } from "#service/refusal";
import { parseJsonDocument, parseJsonText } from "./read-document";
import { readText } from "./read-text";

/** The values of a file that holds one on each line, or else all in a JSON array. */
export function readRecords(file: string, namedAt: () => Position, problems: Problems): Written[] {
  const text = readText(file, namedAt);
  // What starts as neither, such as a comment or a code fence, is one problem and not one for each line.
  if (/^\s*([^\s{]|\{\n)/.test(text)) return itemsOf(parseJsonDocument(text, file));
  return text.split("\n").flatMap((written, index) => {
    if (written.trim() === "") return [];
    const position = { file, line: index + 1 };
    const read = () => writtenAt(position, parseJsonText(written, file, position.line));
    return problems.attempt(read) ?? [];
  });
}
