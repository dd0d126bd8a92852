import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import * as z from "zod";
import { explainIssues } from "#core/data/explain-issues";
import { inWireCase, snakeCase } from "#formats/elevenlabs/snake-case";
import type { Path, Written } from "#service/planning/written";
import { type Position, Problems, Refusal } from "#service/refusal";
import { readDocument } from "../documents/read-document";
import { readText } from "../documents/read-text";

/** A config file, and the id that its index gives it. */
export interface Entry {
  file: string;
  id?: string;
  namedAt?: () => Position;
}

/** An entry's `type` is not read: older projects have a template's name there, and the file says it anyway. */
const entriesSchema = z.array(z.object({ config: z.string().min(1), id: z.string().nullish() }));

/** The value, if it fits. Otherwise it refuses, with the place of each fault. */
export function parseWritten<Value>(schema: z.ZodType<Value>, written: Written): Value {
  const parsed = schema.safeParse(written.value);
  if (parsed.success) return parsed.data;
  const problems = explainIssues(schema, written.value);
  throw new Refusal(problems.map(({ path, message }) => ({ message, position: written.positionOf(path) })));
}

/** The path as the file spells it. */
function writtenPath(value: unknown, [key, ...rest]: Path): Path {
  if (key === undefined) return [];
  const object = Object(value);
  const own = key in object ? key : (Object.keys(object).find((one) => snakeCase(one) === key) ?? key);
  return [own, ...writtenPath(object[own], rest)];
}

export function asOnTheWire(written: Written): Written {
  return {
    value: inWireCase(written.value),
    positionOf: (path) => written.positionOf(writtenPath(written.value, path)),
    spellingAt: (path) => written.spellingAt(writtenPath(written.value, path)),
  };
}

/** The files of a project that the official CLI keeps. */
export class ProjectFiles {
  /** Every file that was read, so that no report is written over one. */
  readonly seen = new Set<string>();

  constructor(readonly directory: string) {}

  read({ file, namedAt }: Entry): Written {
    this.seen.add(file);
    return asOnTheWire(readDocument(file, namedAt));
  }

  /** For a file that may play no part in the run, and so cannot stop it. */
  peek(entry: Entry): Written | undefined {
    return new Problems().attempt(() => this.read(entry));
  }

  /** The list under `key` in a file that may be missing or empty. */
  list<Item>(name: string, key: string, schema: z.ZodType<Item[]>): { items: Item[]; written?: Written } {
    const file = join(this.directory, name);
    if (!existsSync(file) || readText(file).trim() === "") return { items: [] };
    const read = this.read({ file });
    const isBare = Array.isArray(read.value);
    const written = isBare
      ? { ...read, value: { [key]: read.value }, positionOf: (path: Path) => read.positionOf(path.slice(1)) }
      : read;
    return { items: parseWritten(z.object({ [key]: schema.nullish() }), written)[key] ?? [], written };
  }

  /** What the index lists, and then the other files in the folder. */
  entries(kind: "agent" | "tool" | "test"): { listed: Entry[]; unlisted: Entry[] } {
    const key = `${kind}s`;
    const { items, written } = this.list(`${key}.json`, key, entriesSchema);
    const listed = items.map(({ config, id }, index) => ({
      // The official CLI writes its own platform's separator.
      file: resolve(this.directory, config.replaceAll("\\", "/")),
      id: id ?? undefined,
      namedAt: written && (() => written.positionOf([key, index, "config"])),
    }));
    const known = new Set(listed.map(({ file }) => file));
    const inFolder = globSync(`${kind}_configs/**/*.json`, { cwd: this.directory }).sort();
    const unlisted = inFolder.map((file) => resolve(this.directory, file)).filter((file) => !known.has(file));
    return { listed, unlisted: unlisted.map((file) => ({ file })) };
  }
}
