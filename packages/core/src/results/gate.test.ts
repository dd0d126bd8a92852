import { expect, it } from "vitest";
import { badgeOf, runVerdict, testVerdict } from "./gate";

it.each([
  ["ppppf", 0.8, "passed"],
  ["pppff", 0.8, "failed"],
  ["ppppe", 0.8, "passed"],
  ["ppppe", 1, "inconclusive"],
  ["pppfe", 0.8, "inconclusive"],
  ["pppfs", 0.8, "inconclusive"],
  ["ffeee", 0.8, "failed"],
  ["pppppppfff", 0.7, "passed"],
  ["eeeee", 0, "inconclusive"],
])("gives %s under a gate of %s the verdict %s", (outcomes, gate, verdict) => {
  expect(testVerdict(outcomes, gate, { kind: "fixed" })).toBe(verdict);
});

it("fails a run for one failed test, and passes it only when every test passed", () => {
  expect(runVerdict([{ verdict: "passed" }, { verdict: "inconclusive" }, { verdict: "failed" }])).toBe(
    "failed",
  );
  expect(runVerdict([{ verdict: "passed" }, { verdict: "inconclusive" }])).toBe("inconclusive");
  expect(runVerdict([{ verdict: "passed" }])).toBe("passed");
  expect(runVerdict([])).toBe("inconclusive");
});

it("is green at 100%, amber from 80% and red below", () => {
  expect([1, 999 / 1000, 4 / 5, 799 / 1000].map(badgeOf)).toEqual(["green", "amber", "amber", "red"]);
});
