import { groupBy } from "#core/data/group-by";

/** An item's true category, and the group that it was put in. */
export interface Placed {
  label: string;
  group: string;
}

const sizes = (items: Placed[], keyOf: (item: Placed) => string) =>
  new Map([...groupBy(items, keyOf)].map(([key, members]) => [key, members.length]));

const cellOf = ({ label, group }: Placed) => JSON.stringify([label, group]);

/** Hubert and Arabie's adjusted Rand index, and Bagga and Baldwin's B-cubed F1. */
export function groupingScores(items: Placed[]): { adjustedRand: number; bCubed: number } {
  const [cells, labels, groups] = [
    sizes(items, cellOf),
    sizes(items, ({ label }) => label),
    sizes(items, ({ group }) => group),
  ];
  const pairsIn = (counts: Iterable<number>) =>
    [...counts].reduce((sum, size) => sum + (size * (size - 1)) / 2, 0);
  const [byLabel, byGroup] = [pairsIn(labels.values()), pairsIn(groups.values())];
  const expected = (byLabel * byGroup) / pairsIn([items.length]);

  const meanShare = (whole: (item: Placed) => number | undefined) =>
    items.reduce((sum, item) => sum + (cells.get(cellOf(item)) ?? 0) / (whole(item) ?? 1), 0) / items.length;
  const precision = meanShare(({ group }) => groups.get(group));
  const recall = meanShare(({ label }) => labels.get(label));
  return {
    adjustedRand: (pairsIn(cells.values()) - expected) / ((byLabel + byGroup) / 2 - expected),
    bCubed: (2 * precision * recall) / (precision + recall),
  };
}
