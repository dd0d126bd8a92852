import type { Key, Store } from "#pipeline/ports";
import { recordsOf, updateRecord } from "#pipeline/records";
import { type Run, runKey } from "#pipeline/runs";
import { loadDocument, saveDocument } from "../documents/blobs";
import { refusal } from "../refusal";

/** For each test of a child run, its parent's test and the repetitions that it plays again. */
export type Replays = { test: number; repetitions: number[] }[];

interface Link {
  run: string;
  replays: string;
}

export interface Child {
  run: Run;
  replays(): Promise<Replays>;
}

const MAX_CHILDREN = 100;

const keyOf = (parent: string): Key => ({ partition: `children#${parent}`, sort: "0" });

/** A child is linked before it is written, and a link that leads to no run is passed over. */
export async function linkChild(store: Store, parent: string, run: string, replays: Replays): Promise<void> {
  const link = { run, replays: await saveDocument(store, replays) };
  await updateRecord(recordsOf<Link[]>(store.table), keyOf(parent), (links = []) => {
    if (links.length < MAX_CHILDREN) return [...links, link];
    throw refusal(
      "conflict",
      "too_many_resubmissions",
      `A run can be resubmitted ${MAX_CHILDREN} times. Start a new one.`,
    );
  });
}

/** Each run's children, oldest first. */
export async function childrenOf(store: Store, parents: Run[]): Promise<Child[][]> {
  const items = await recordsOf<Link[]>(store.table).getMany(parents.map(({ id }) => keyOf(id)));
  const read = async (links: Link[]) => {
    const runs =
      links.length > 0 ? await recordsOf<Run>(store.table).getMany(links.map(({ run }) => runKey(run))) : [];
    return links.flatMap((link, index) => {
      const run = runs[index]?.data;
      return run ? [{ run, replays: () => loadDocument<Replays>(store, link.replays) }] : [];
    });
  };
  return Promise.all(items.map((item) => read(item?.data ?? [])));
}
