import { rehearseFieldNames, type Test } from "#core/tests/schema";
import { counted, grouped } from "#core/text/wording";
import type { Services } from "#pipeline/ports";
import type { Context } from "../context";
import { createOnce, type Idempotency } from "../make-once";
import { byCreation, sortedAfter } from "../paging";
import { invalid, invalidField, notFound, refusal } from "../refusal";
import type { Dependents } from "../schemas/dependents";
import { tagsSchema } from "../schemas/shared";
import { MAX_SELECTED, type Selection, type StoredTest } from "../schemas/tests";
import { refuseHostAccess } from "../secrets/refuse-host-access";
import { SecretKeeper } from "../secrets/secret-keeper";
import { etagOf, refuseBadId } from "./collection";
import { findDependents } from "./dependents";
import { type Expected, refuseStale, Tagged } from "./etags";
import {
  type Children,
  childrenByFolder,
  contentsOf,
  type Entries,
  etagIn,
  folderIn,
  foldersAbove,
  type LibraryEntry,
  library,
  parentNamed,
  typed,
  withContents,
} from "./library";
import { getFolder, viewFolder, viewTest } from "./list-tests";

const MAX_FOLDER_DEPTH = 32;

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

function newFolder(services: Services, id: string, name: string, parent?: string): LibraryEntry {
  refuseBadId(id);
  const now = services.now();
  return { id, name, type: "folder", parent, created_at: now, updated_at: now };
}

/**
 * A test stays in its folder unless it names one, because a pulled test names none. A push from a project that was kept
 * elsewhere expects nothing, and names folders that are not known here. Only then is the folder made.
 */
export async function writeTest(
  context: Context,
  id: string,
  written: Test,
  expected?: Expected,
): Promise<Tagged<StoredTest>> {
  const { services } = context;
  refuseHostAccess(written);
  const keeper = new SecretKeeper(context);
  const { id: _id, parent_folder_id: named, ...fields } = await keeper.fromTest(written);
  await keeper.save();
  const saved = await library(services).edit(
    id,
    (before) => typed(keepingOurFields(before, fields)),
    (filed, test, entries) => {
      const before = entries.get(id);
      if (before?.type === "folder") refuseTakenId(id, "folder");
      const parent = named === undefined ? before?.parent : parentNamed(named);
      const { name, type, tags, conversation_initiation_source: source } = typed(test);
      const entry = { ...filed, name, type, parent, tags: tags ?? undefined, source: source ?? undefined };
      if (parent === undefined) return [entry];
      if (!expected && parent !== id && !entries.has(parent))
        return [entry, newFolder(services, parent, parent)];
      folderIn(entries, parent);
      return [entry];
    },
    expected,
  );
  return viewTest(saved);
}

export async function createTest(context: Context, written: Test, idempotency?: Idempotency) {
  const { value, etag } = await createOnce(context, idempotency, {
    prefix: "test",
    write: (id) => writeTest(context, id, written, "none"),
    async get(id) {
      const found = await library(context.services).need(id);
      const { created_at, updated_at, parent } = found.entry;
      const { value, etag } = viewTest(found);
      // The answer shows no content, so a late repeat must not get the ETag of an edit that its sender has not seen.
      const isAsMade = updated_at === created_at && parent === parentNamed(written.parent_folder_id);
      return new Tagged(value, isAsMade ? etag : "outdated");
    },
  });
  return new Tagged({ id: value.id }, etag);
}

interface FolderFields {
  name: string;
  parent_folder_id?: string | null;
}

/** Renames a folder, or makes it. */
export async function writeFolder(services: Services, id: string, fields: FolderFields, expected?: Expected) {
  let written: Entries = new Map();
  await library(services).catalog.change((entries) => {
    const before = entries.get(id);
    if (before && before.type !== "folder") refuseTakenId(id, "test");
    refuseStale(expected, before && etagIn(childrenByFolder(entries), before), "folder", id);
    const parent = before ? before.parent : parentNamed(fields.parent_folder_id);
    if (parent !== undefined) folderIn(entries, parent);
    refuseTooDeep(entries, parent, 1, "parent_folder_id");
    const folder = {
      ...newFolder(services, id, fields.name, parent),
      ...(before && { created_at: before.created_at }),
    };
    // The answer's ETag must not cover what another writer adds a moment later.
    written = new Map(entries).set(id, folder);
    return { put: [folder] };
  });
  return viewFolder(written, id);
}

export const createFolder = (context: Context, fields: FolderFields, idempotency?: Idempotency) =>
  createOnce(context, idempotency, {
    prefix: "tfld",
    write: (id) => writeFolder(context.services, id, fields, "none"),
    get: (id) => getFolder(context.services, id),
  });

/** Each entry once. All must exist, and be as the caller saw them. */
function selected(entries: Entries, { entity_ids, etags = {} }: Selection): LibraryEntry[] {
  const children = childrenByFolder(entries);
  for (const [id, seen] of Object.entries(etags)) {
    const entry = entries.get(id);
    refuseStale([seen], entry && etagIn(children, entry), "test or folder", id);
  }
  return [...new Set(entity_ids)].map((id) => {
    const entry = entries.get(id);
    if (!entry) throw notFound("test or folder", id);
    return entry;
  });
}

/** Leaves out what is inside a chosen folder, and so goes with it. */
function outermost(entries: Entries, chosen: LibraryEntry[]): LibraryEntry[] {
  const ids = new Set(chosen.map(({ id }) => id));
  return chosen.filter((entry) => !foldersAbove(entries, entry).some(({ id }) => ids.has(id)));
}

export async function moveEntries(services: Services, selection: Selection, to: string | null | undefined) {
  const parent = parentNamed(to);
  await library(services).catalog.change((entries) => {
    if (parent !== undefined) folderIn(entries, parent);
    const around = new Set(foldersAbove(entries, { parent }).map(({ id }) => id));
    const children = childrenByFolder(entries);
    const put = selected(entries, selection).map((entry) => {
      if (around.has(entry.id)) {
        const message = `move_to is the folder "${entry.name}" or inside it, so that folder cannot move there.`;
        throw invalidField("move_to", message);
      }
      refuseTooDeep(entries, parent, heightOf(children, entry), "move_to");
      return { ...entry, parent };
    });
    return { put };
  });
}

/** Each test keeps its other tags. Resolves to how many changed. */
export async function tagTests(
  services: Services,
  selection: Selection,
  add: string[],
  remove: string[],
): Promise<number> {
  const changed = await library(services).catalog.change((entries) => {
    const ids = selected(entries, selection).map(({ id }) => id);
    const put = withContents(entries, ids).flatMap((entry) => {
      const before = entry.tags ?? [];
      const tags = [...new Set([...before.filter((tag) => !remove.includes(tag)), ...add])];
      if (entry.type === "folder" || JSON.stringify(tags) === JSON.stringify(before)) return [];
      if (!tagsSchema.safeParse(tags).success) {
        throw invalidField(
          "add",
          `add would give "${entry.name}" ${tags.length} tags, which is over the limit.`,
        );
      }
      return { ...entry, tags, updated_at: services.now() };
    });
    return put.length > 0 ? { put } : undefined;
  });
  return changed?.length ?? 0;
}

/** Puts a copy beside each, and gives the ids of those copies. */
export function copyEntries(
  context: Context,
  selection: Selection,
  idempotency?: Idempotency,
): Promise<string[]> {
  const { services } = context;
  // The copies' ids share a stem, by which a repeat of the request finds them.
  const stemOf = (id: string) => id.slice(id.indexOf("_"));

  async function get(id: string): Promise<string[]> {
    const isCopy = (one = "") => one.includes(stemOf(id));
    const entries = [...(await library(services).catalog.read()).values()];
    const copies = entries.filter((entry) => isCopy(entry.id) && !isCopy(entry.parent));
    if (copies.length === 0) throw notFound("copy", id);
    return copies.map((copy) => copy.id).sort();
  }

  async function write(id: string): Promise<string[]> {
    let originals: LibraryEntry[] = [];
    const loaded = await library(services).load((entries) => {
      const all = withContents(
        entries,
        selected(entries, selection).map((entry) => entry.id),
      );
      if (all.length > MAX_SELECTED) {
        const message = `entity_ids come to ${grouped(all.length)} tests and folders, and at most ${grouped(MAX_SELECTED)} can be copied at once.`;
        throw invalidField("entity_ids", message);
      }
      originals = sortedAfter(all, byCreation, undefined, "asc").map(({ item }) => item);
      return originals;
    });
    const tests = new Map(loaded.map(({ entry, document }) => [entry.id, document]));
    const idOf = ({ type }: LibraryEntry, index: number) =>
      `${type === "folder" ? "tfld" : "test"}${stemOf(id)}${index.toString(36).padStart(3, "0")}`;
    const ids = new Map<string | undefined, string>(
      originals.map((entry, index) => [entry.id, idOf(entry, index)]),
    );
    const now = services.now();
    const copies = originals.map((original, index) => {
      const name = ids.has(original.parent) ? original.name : `${original.name.slice(0, 990)} (copy)`;
      const parent = ids.get(original.parent) ?? original.parent;
      const test = tests.get(original.id);
      const entry = {
        ...original,
        id: idOf(original, index),
        name,
        parent,
        created_at: now,
        updated_at: now,
      };
      return { entry, document: test && { ...test, name } };
    });
    await library(services).addAll(copies, (entries) => {
      for (const { parent } of originals)
        if (parent !== undefined && !ids.has(parent)) folderIn(entries, parent);
    });
    return get(id);
  }

  return createOnce(context, idempotency, { prefix: "copy", write, get });
}

/** `choose` sees the library just as it is when the deletion takes effect. */
async function deleteChosen(services: Services, choose: (entries: Entries) => string[]) {
  const removed = await library(services).removeAll((entries) =>
    withContents(entries, choose(entries)).map(({ id }) => id),
  );
  const deleted = removed.map(({ id }) => id);
  return { deleted, dependents: await findDependents(services, "test", deleted) };
}

function refuseUnlessEmpty(children: Children, { id, name }: LibraryEntry, remedy: string): void {
  const { length } = contentsOf(children, id);
  if (length === 0) return;
  throw refusal(
    "bad_request",
    "folder_not_empty",
    `The folder "${name}" holds ${counted(length, "item")}. ${remedy}`,
  );
}

export async function deleteTest(services: Services, id: string, expected?: Expected): Promise<Dependents> {
  const { dependents } = await deleteChosen(services, (entries) => {
    const entry = entries.get(id);
    refuseStale(expected, entry?.document && etagOf(entry), "test", id);
    if (!entry?.document) throw notFound("test", id);
    return [id];
  });
  return { dependents };
}

export async function deleteFolder(
  services: Services,
  id: string,
  force?: boolean,
  expected?: Expected,
): Promise<Dependents> {
  const { dependents } = await deleteChosen(services, (entries) => {
    const [entry, children] = [entries.get(id), childrenByFolder(entries)];
    refuseStale(expected, entry && etagIn(children, entry), "folder", id);
    const folder = folderIn(entries, id);
    if (!force) refuseUnlessEmpty(children, folder, "Pass force=true to delete all.");
    return [id];
  });
  return { dependents };
}

/** What is gone already is passed over, so that the request can be sent again. A folder that holds anything needs its ETag. */
export function deleteEntries(services: Services, { entity_ids, etags = {} }: Selection) {
  return deleteChosen(services, (entries) => {
    const left = {
      entity_ids: entity_ids.filter((id) => entries.has(id)),
      etags: Object.fromEntries(Object.entries(etags).filter(([id]) => entries.has(id))),
    };
    const chosen = outermost(entries, selected(entries, left));
    const children = childrenByFolder(entries);
    for (const entry of chosen) {
      if (!Object.hasOwn(etags, entry.id))
        refuseUnlessEmpty(children, entry, "Give its etag in etags to delete all.");
    }
    return chosen.map(({ id }) => id);
  });
}
