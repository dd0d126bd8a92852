import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { describeError, type Position, Refusal } from "#service/refusal";

/** A file's UTF-8 text, without a byte-order mark or carriage returns. `namedAt` is where the file was named. */
export function readText(file: string, namedAt?: () => Position): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, "\n");
  } catch (error) {
    const cause =
      error instanceof TypeError ? "it is not UTF-8 text; save it as UTF-8" : describeError(error);
    throw new Refusal(`Cannot read ${shownPath(file)}: ${cause}.`, namedAt?.());
  }
}

/** The shorter of the path from the working directory and the absolute one. */
export function shownPath(path: string): string {
  const near = relative(".", path) || ".";
  return near.length <= path.length ? near : path;
}
