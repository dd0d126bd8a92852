import type { Problem } from "#core/data/problem";
import type { UnusedColumn } from "#formats/spreadsheets/read-cases";
import type { Position } from "../refusal";

export type Path = Problem["path"];

/** A value as a user wrote it, which knows where each of its parts stands. */
export interface Written<Value = unknown> {
  value: Value;
  /** Where the path leads, or its nearest ancestor that was written. It may be slow, so it is for problems only. */
  positionOf(path: Path): Position;
  /** The characters of the number or boolean at the path, where they are known: "19.90" for 19.9, and "" for a value left out. */
  spellingAt(path: Path): string | undefined;
  /** For a row of a spreadsheet. */
  unusedColumns?: UnusedColumn[];
}

export function partAt(whole: Written, ...prefix: Path): Written {
  return {
    value: prefix.reduce((value, key) => Reflect.get(Object(value), key), whole.value),
    positionOf: (path) => whole.positionOf([...prefix, ...path]),
    spellingAt: (path) => whole.spellingAt([...prefix, ...path]),
  };
}

/** The items of a list. Any other value is a list of itself. */
export function itemsOf(written: Written): Written[] {
  return Array.isArray(written.value) ? written.value.map((_, index) => partAt(written, index)) : [written];
}

/** Puts a part that was written elsewhere at a path of mappings. */
export function graft(whole: Written, at: string[], part: Written): Written {
  const inPart = (path: Path) => at.every((key, depth) => path[depth] === key);
  const replace = (value: unknown, [key, ...rest]: string[]): unknown =>
    key === undefined ? part.value : { ...Object(value), [key]: replace(Object(value)[key], rest) };
  return {
    value: replace(whole.value, at),
    positionOf: (path) => (inPart(path) ? part.positionOf(path.slice(at.length)) : whole.positionOf(path)),
    spellingAt: (path) => (inPart(path) ? part.spellingAt(path.slice(at.length)) : whole.spellingAt(path)),
  };
}

/** A value that stands in one place as a whole: a prompt's file, say. */
export function writtenAt(position: Position, value: unknown): Written {
  return { value, positionOf: () => position, spellingAt: () => undefined };
}
