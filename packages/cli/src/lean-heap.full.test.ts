import { expect, it } from "vitest";
import { repository, startNode } from "#test/rehearse";

/** Keeps a million objects alive while it replaces them, and prints the old space's peak as a multiple of them. */
const churn = `
import { getHeapSpaceStatistics } from "node:v8";
import { keepHeapLean } from "#cli/lean-heap";

keepHeapLean();
const used = () => getHeapSpaceStatistics().find((space) => space.space_name === "old_space").space_used_size;
const kept = Array.from({ length: 1e6 }, (_, index) => ({ a: index, b: [index] }));
gc();
const live = used();
let peak = live;
for (let index = 0; index < 6e6; index++) {
  kept[index % kept.length] = { a: index, b: [index] };
  if (index % 1e4 === 0) peak = Math.max(peak, used());
}
console.log(peak / live);
`;

// V8's flags can change with any version of Node, and it only prints a line about one that it does not know.
it("collects garbage before the heap has tripled", async () => {
  const flags = ["--expose-gc", "--import", "tsx", "--input-type", "module"];
  const { stdout, stderr } = await startNode([...flags, "--eval", churn], repository).exit;
  expect(stderr).toBe("");
  expect(Number.parseFloat(stdout)).toBeLessThan(3);
});
