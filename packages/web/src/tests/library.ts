import { queryOptions } from "@tanstack/react-query";
import { groupBy } from "#core/data/group-by";
import type { TestSummary } from "#service/schemas/tests";
import { requestPages } from "../api/client";

const { compare } = new Intl.Collator(undefined, { numeric: true });

export const isFolder = ({ type }: TestSummary) => type === "folder";

export const pathOf = ({ folder_path }: TestSummary) => folder_path.map(({ name }) => name).join(" / ");

export const titleOf = (entry: TestSummary) => [pathOf(entry), entry.name].filter(Boolean).join(" / ");

/** Every test and folder. It is read whole, so that searching and moving about wait for nothing. */
export class Library {
  /** Folders first, and then by name. */
  readonly entries: TestSummary[];
  readonly byId: Map<string, TestSummary>;
  readonly tags: string[];
  readonly #children: Map<string | undefined, TestSummary[]>;

  constructor(entries: TestSummary[]) {
    this.entries = entries.toSorted(
      (a, b) => Number(isFolder(b)) - Number(isFolder(a)) || compare(a.name, b.name),
    );
    this.byId = new Map(entries.map((entry) => [entry.id, entry]));
    this.tags = [...new Set(entries.flatMap(({ tags }) => tags))].sort(compare);
    this.#children = groupBy(this.entries, (entry) => entry.folder_parent_id ?? undefined);
  }

  /** Without a folder, the top level's. */
  childrenOf(folder?: string): TestSummary[] {
    return this.#children.get(folder) ?? [];
  }

  /** At any depth, each folder before what it holds. */
  within(folder?: string): TestSummary[] {
    return this.childrenOf(folder).flatMap((entry) =>
      isFolder(entry) ? [entry, ...this.within(entry.id)] : entry,
    );
  }

  /** The tests that these tests and folders come to, each once. */
  testsIn(entries: TestSummary[]): TestSummary[] {
    const all = entries.flatMap((entry) => [entry, ...this.within(entry.id)]);
    return [...new Set(all)].filter((entry) => !isFolder(entry));
  }
}

export const libraryQuery = queryOptions({
  queryKey: ["tests", "library"],
  async queryFn({ signal }) {
    const pages = await requestPages("GET /v1/convai/agent-testing", {
      query: { include_folders: true },
      signal,
    });
    return new Library(pages.flatMap(({ tests }) => tests));
  },
});
