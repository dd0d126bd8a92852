import { itemsOf, type Written, writtenAt } from "#service/planning/written";
import type { Problems } from "#service/refusal";
import { parseJsonDocument, parseJsonText } from "./read-document";

/** The values of a file that holds one on each line, or else all in a JSON array. */
export function recordsIn(text: string, file: string, problems: Problems): Written[] {
  // What starts as neither, such as a comment or a code fence, is one problem and not one for each line.
  const hasListOnEachLine = /^\s*\[.*\] *\n\s*\[/.test(text);
  if (/^\s*([^\s{]|\{.*\n\s*["}])/.test(text) && !hasListOnEachLine)
    return itemsOf(parseJsonDocument(text, file));
  return text.split("\n").flatMap((written, index) => {
    if (written.trim() === "") return [];
    const position = { file, line: index + 1 };
    const read = () => writtenAt(position, parseJsonText(written, file, position.line));
    return problems.attempt(read) ?? [];
  });
}
