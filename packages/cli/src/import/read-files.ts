import { statSync } from "node:fs";
import { parse, resolve } from "node:path";
import { globSync } from "tinyglobby";
import type { Conversation } from "#formats/call-logs/conversation";
import { foldAlike, readConversations } from "#formats/call-logs/read-conversations";
import { distinctNames } from "#formats/made-tests/distinct-names";
import { Problems, Refusal } from "#service/refusal";
import { readText } from "../documents/read-text";

/** A folder stands for the conversation files in it. */
export function filesIn(paths: string[]): string[] {
  const files = paths.flatMap((path) => {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [resolve(path)];
    const found = globSync("**/*.{json,jsonl,ndjson,txt,md}", { cwd: path, caseSensitiveMatch: false });
    if (found.length === 0) throw new Refusal(`There is no .json, .jsonl, .txt or .md file in ${path}.`);
    return found.sort().map((file) => resolve(path, file));
  });
  const workbook = files.find((file) => /\.(xlsx?|ods|numbers)$/i.test(file));
  if (workbook) throw new Refusal("Save the sheet as CSV (UTF-8), and import that.", { file: workbook });
  return [...new Set(files)];
}

export function readConversationFiles(files: string[]): Conversation[] {
  const problems = new Problems();
  const distinct = distinctNames();
  const conversations = files.flatMap((file) => {
    const read = problems.attempt(() => readConversations(readText(file), parse(file).name));
    for (const { line, message } of read?.problems ?? []) problems.add(message, { file, line });
    return read?.conversations ?? [];
  });
  if (problems.count > 0) throw new Refusal(foldAlike(problems.found));
  return conversations.map(({ document: _document, isNamed: _isNamed, ...one }) => ({
    ...one,
    id: distinct(one.id),
  }));
}
