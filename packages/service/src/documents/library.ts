import { groupBy } from "#core/data/group-by";
import { rehearseFieldNames, type Test, type TestType, typeOfTest } from "#core/tests/schema";
import type { Services } from "#pipeline/ports";
import { invalid, invalidField, notFound } from "../refusal";
import { defineCollection, type Filed, refuseBadId } from "./collection";

/** A test or a folder, with all that a list shows of it. */
export interface LibraryEntry extends Filed {
  name: string;
  type: TestType | "folder";
  /** Absent at the top level. */
  parent?: string;
  tags?: string[];
  source?: string;
}

export type Entries = ReadonlyMap<string, LibraryEntry>;

export const library = defineCollection<LibraryEntry, Test>("library");

const MAX_FOLDER_DEPTH = 32;

/** The official SDK cannot read a test that does not state its type. */
export function typed(test: Test) {
  const expected = test.tool_call_parameters;
  const tool = expected?.referenced_tool;
  const withToolType = tool && {
    tool_call_parameters: { ...expected, referenced_tool: { ...tool, type: tool.type ?? "client" } },
  };
  return { ...test, ...withToolType, type: typeOfTest(test) };
}

export function folderIn(entries: Entries, id: string): LibraryEntry {
  const entry = entries.get(id);
  if (entry?.type !== "folder") throw notFound("folder", id);
  return entry;
}

/** Callers write the top level as `root`, null or nothing. */
export const parentNamed = (id: string | null | undefined) => (id && id !== "root" ? id : undefined);

/** The folders around an entry, from the top. */
export function foldersAbove(entries: Entries, { parent }: Pick<LibraryEntry, "parent">): LibraryEntry[] {
  const folder = parent === undefined ? undefined : entries.get(parent);
  return folder ? [...foldersAbove(entries, folder), folder] : [];
}

export const childrenByFolder = (entries: Entries) => groupBy(entries.values(), ({ parent }) => parent);
export type Children = ReturnType<typeof childrenByFolder>;

/** Everything inside a folder, at any depth. */
export function contentsOf(children: Children, folder: string): LibraryEntry[] {
  return (children.get(folder) ?? []).flatMap((child) => [child, ...contentsOf(children, child.id)]);
}

/** How many levels of folders an entry is and holds. */
function heightOf(children: Children, { id, type }: Pick<LibraryEntry, "id" | "type">): number {
  if (type !== "folder") return 0;
  return 1 + (children.get(id) ?? []).reduce((most, child) => Math.max(most, heightOf(children, child)), 0);
}

function refuseTooDeep(entries: Entries, parent: string | undefined, height: number, field: string): void {
  if (foldersAbove(entries, { parent }).length + height <= MAX_FOLDER_DEPTH) return;
  const message = `${field} would nest folders deeper than the limit of ${MAX_FOLDER_DEPTH}.`;
  throw invalidField(field, message);
}

function refuseTakenId(id: string, kind: string): never {
  throw invalid([{ path: ["id"], message: `The id "${id}" belongs to a ${kind}.` }], "path");
}

/** ElevenLabs' SDK drops the fields that it does not know, so ours stay unless they are sent. Null takes one away. */
function keepingOurFields(before: Test | undefined, sent: Test): Test {
  const kept = rehearseFieldNames.filter((name) => before?.[name] != null && !(name in sent));
  const test = { ...sent, ...Object.fromEntries(kept.map((name) => [name, before?.[name]])) };
  for (const name of rehearseFieldNames) if (test[name] === null) delete test[name];
  return test;
}

/**
 * A test stays in its folder unless it names one, because a pulled test names none. With `adopts`, a folder that
 * is not known is made, as it comes from a project that was kept elsewhere.
 */
export async function saveTest(services: Services, id: string, written: Test, { adopts = false } = {}) {
  const { id: _id, parent_folder_id: named, ...fields } = written;
  const { document } = await library(services).edit(
    id,
    (before) => typed(keepingOurFields(before, fields)),
    (filed, test, entries) => {
      const before = entries.get(id);
      if (before?.type === "folder") refuseTakenId(id, "folder");
      const parent = named === undefined ? before?.parent : parentNamed(named);
      const { name, type, tags, conversation_initiation_source: source } = typed(test);
      const entry = { ...filed, name, type, parent, tags: tags ?? undefined, source: source ?? undefined };
      if (parent === undefined) return [entry];
      if (adopts && parent !== id && !entries.has(parent))
        return [entry, newFolder(services, parent, parent)];
      folderIn(entries, parent);
      return [entry];
    },
  );
  return { ...typed(document), id };
}

function newFolder(services: Services, id: string, name: string, parent?: string): LibraryEntry {
  refuseBadId(id);
  const now = services.now();
  return { id, name, type: "folder", parent, created_at: now, updated_at: now };
}

/** Renames a folder, or makes it in `parent`. */
export async function saveFolder(services: Services, id: string, name: string, parent?: string) {
  await library(services).catalog.change((entries) => {
    const before = entries.get(id);
    if (before && before.type !== "folder") refuseTakenId(id, "test");
    if (before) return { put: [{ ...before, name, updated_at: services.now() }] };
    if (parent !== undefined) folderIn(entries, parent);
    refuseTooDeep(entries, parent, 1, "parent_folder_id");
    return { put: [newFolder(services, id, name, parent)] };
  });
}

/** All move, or none does. */
export async function moveEntries(services: Services, ids: string[], parent: string | undefined) {
  await library(services).catalog.change((entries) => {
    if (parent !== undefined) folderIn(entries, parent);
    const around = new Set(foldersAbove(entries, { parent }).map(({ id }) => id));
    const children = childrenByFolder(entries);
    const put = [...new Set(ids)].map((id) => {
      const entry = entries.get(id);
      if (!entry) throw notFound("test or folder", id);
      if (around.has(id)) {
        const message = `move_to is the folder "${entry.name}" or inside it, so that folder cannot move there.`;
        throw invalidField("move_to", message);
      }
      refuseTooDeep(entries, parent, heightOf(children, entry), "move_to");
      return { ...entry, parent };
    });
    return { put };
  });
}
