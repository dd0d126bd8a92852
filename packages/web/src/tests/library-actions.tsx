import { useMutation, useQueryClient } from "@tanstack/react-query";
import pMap from "p-map";
import { counted } from "#core/text/wording";
import type { TestSummary } from "#service/schemas/tests";
import { request } from "../api/client";
import { FormDialog, useDialog } from "../form/dialogs";
import { WordsField } from "../form/fields";
import { toast } from "../ui/toast";
import { FolderSelect } from "./folder-select";
import { isFolder, type Library } from "./library";
import { createTest, deleteTest, exportTests, getTest, replaceTest } from "./stored-tests";

/** As many as a browser sends to one host at once. */
const inParallel = { concurrency: 6 };

/** Such as “Refunds” or "3 items". */
function nameFor(entries: TestSummary[]): string {
  const [only] = entries;
  if (only && entries.length === 1) return `“${only.name}”`;
  return counted(entries.length, entries.some(isFolder) ? "item" : "test");
}

/** Leaves out what is inside a chosen folder, and so goes with it. */
function outermost(entries: TestSummary[]): TestSummary[] {
  const ids = new Set(entries.map(({ id }) => id));
  return entries.filter(({ folder_path }) => !folder_path.some(({ id }) => ids.has(id)));
}

const createFolder = (name: string, parent_folder_id?: string | null) =>
  request("POST /v1/convai/agent-testing/folders", { body: { name, parent_folder_id } });

async function copy(
  library: Library,
  entry: TestSummary,
  name: string,
  parent: string | null,
): Promise<void> {
  if (!isFolder(entry))
    return void (await createTest({ ...(await getTest(entry.id)), name, parent_folder_id: parent }));
  const folder = await createFolder(name, parent);
  await pMap(
    library.childrenOf(entry.id),
    (child) => copy(library, child, child.name, folder.id),
    inParallel,
  );
}

function remove({ id, type }: TestSummary): Promise<unknown> {
  if (type !== "folder") return deleteTest(id);
  return request("DELETE /v1/convai/agent-testing/folders/{id}", { params: { id }, query: { force: true } });
}

async function retag(tests: TestSummary[], shared: string[], wanted: string[]): Promise<void> {
  const dropped = shared.filter((tag) => !wanted.includes(tag));
  async function retagOne({ id }: TestSummary) {
    const test = await getTest(id);
    const tags = [...new Set([...(test.tags ?? []), ...wanted])].filter((tag) => !dropped.includes(tag));
    await replaceTest(id, { ...test, tags });
  }
  await pMap(tests, retagOne, inParallel);
}

/** What can be done to tests and folders. `onDone` follows each change that succeeds. */
export function useLibraryActions(library: Library, onDone: () => void) {
  const client = useQueryClient();
  const { dialog, open, confirm, askName } = useDialog();
  async function change(work: Promise<unknown>, done: string): Promise<void> {
    // Work that failed half way has changed the library too.
    await work.finally(() => client.invalidateQueries({ queryKey: ["tests"] }));
    toast(done);
    onDone();
  }
  const duplicating = useMutation({
    mutationFn(entries: TestSummary[]) {
      const copyOne = (entry: TestSummary) =>
        copy(library, entry, `${entry.name} (copy)`, entry.folder_parent_id);
      return change(pMap(outermost(entries), copyOne, inParallel), `Duplicated ${nameFor(entries)}`);
    },
  });
  const exporting = useMutation({
    async mutationFn(entries: TestSummary[]) {
      const tests = await pMap(library.testsIn(entries), ({ id }) => getTest(id), inParallel);
      if (tests.length === 0) throw new Error("There is no test in it to export.");
      await exportTests(tests, (entries.length === 1 && entries[0]?.name) || "tests");
    },
  });

  const newFolder = (parent?: string) =>
    askName({
      title: "New folder",
      label: "Create folder",
      onSubmit: (name) => change(createFolder(name, parent), "Folder created"),
    });

  function rename({ id, name: old }: TestSummary) {
    const send = (name: string) =>
      request("PATCH /v1/convai/agent-testing/folders/{id}", { params: { id }, body: { name } });
    askName({
      title: "Rename the folder",
      label: "Rename",
      name: old,
      onSubmit: (name) => change(send(name), "Folder renamed"),
    });
  }

  function move(entries: TestSummary[]) {
    const entity_ids = outermost(entries).map(({ id }) => id);
    const send = (to: object) =>
      request("POST /v1/convai/agent-testing/bulk-move", { body: { entity_ids, ...to } });
    open((onClose) => (
      <FormDialog
        title={`Move ${nameFor(entries)}`}
        label="Move"
        initial={{ move_to: entries[0]?.folder_parent_id ?? undefined }}
        onSubmit={(to) => change(send(to), `Moved ${nameFor(entries)}`)}
        onClose={onClose}
      >
        {(form) => (
          <FolderSelect
            label="To"
            except={new Set(entity_ids)}
            value={form.value.move_to}
            onChange={form.at("move_to").set}
            error={form.at("move_to").error}
          />
        )}
      </FormDialog>
    ));
  }

  function tag(entries: TestSummary[]) {
    const tests = library.testsIn(entries);
    const shared = tests[0]?.tags.filter((one) => tests.every(({ tags }) => tags.includes(one))) ?? [];
    open((onClose) => (
      <FormDialog
        title={`Tag ${nameFor(tests)}`}
        description={
          tests.length > 1 ? "These are the tags that they all have. Each keeps its others." : undefined
        }
        label="Save tags"
        initial={{ tags: shared }}
        onSubmit={({ tags }) => change(retag(tests, shared, tags), `Tagged ${nameFor(tests)}`)}
        onClose={onClose}
      >
        {(form) => (
          <WordsField
            label="Tags"
            placeholder="Add a tag"
            binding={form.at("tags")}
            suggestions={library.tags}
          />
        )}
      </FormDialog>
    ));
  }

  function askToDelete(entries: TestSummary[]) {
    const tests = entries.some(isFolder)
      ? `This deletes ${counted(library.testsIn(entries).length, "test")}. `
      : "";
    confirm({
      title: `Delete ${nameFor(entries)}?`,
      description: `${tests}It cannot be undone. Past runs stay.`,
      label: "Delete",
      onSubmit: () => change(pMap(outermost(entries), remove, inParallel), `Deleted ${nameFor(entries)}`),
    });
  }

  return { dialog, newFolder, rename, move, tag, askToDelete, duplicating, exporting };
}

export type LibraryActions = ReturnType<typeof useLibraryActions>;
