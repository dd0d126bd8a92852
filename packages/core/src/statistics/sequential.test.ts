import { expect, it } from "vitest";
import { seededRandom } from "#test/seeded";
import { currentWave, sequentialVerdict } from "./sequential";

const rule = {
  kind: "sequential",
  reliable: 0.95,
  unreliable: 0.7,
  false_pass: 0.05,
  false_fail: 0.05,
} as const;
const passes = (count: number) => "p".repeat(count);

it("needs 10 trials for a flawless test and 2 for a broken one", () => {
  expect([passes(9), passes(10), "f", "ff"].map((outcomes) => sequentialVerdict(rule, outcomes))).toEqual([
    "inconclusive",
    "passed",
    "inconclusive",
    "failed",
  ]);
});

it("reads trials in repetition order, and keeps its first decision", () => {
  expect(sequentialVerdict(rule, `ff${passes(30)}`)).toBe("failed");
  expect(sequentialVerdict(rule, `${passes(10)}ffffff`)).toBe("passed");
});

it("starts a wave only when the last is complete, and never passes the cap", () => {
  expect(currentWave(rule, "", 50)).toEqual({ from: 0, to: 10 });
  expect(currentWave(rule, `f.${passes(8)}`, 50)).toEqual({ from: 0, to: 10 });
  expect(currentWave(rule, `f${passes(9)}`, 50)).toEqual({ from: 10, to: 17 });
  expect(currentWave(rule, `f${passes(9)}`, 12)).toEqual({ from: 10, to: 12 });
  expect(currentWave(rule, passes(10), 50)).toEqual({ from: 0, to: 10 });
});

it("lets an error count neither for a test nor against it", () => {
  expect(sequentialVerdict(rule, `e${passes(9)}`)).toBe("inconclusive");
  expect(sequentialVerdict(rule, `e${passes(16)}`)).toBe("passed");
  expect(sequentialVerdict(rule, "e".repeat(10))).toBe("inconclusive");
  expect(currentWave(rule, "e".repeat(10), 50).to).toBe(10);
});

it.each([
  [0.95, "failed"],
  [0.7, "passed"],
])("calls a test of %s %s at most 5% of the time", (rate, wrong) => {
  const random = seededRandom(1);
  const verdicts = Array.from({ length: 5000 }, () => {
    let outcomes = "";
    while (outcomes.length < currentWave(rule, outcomes, 50).to) outcomes += random() < rate ? "p" : "f";
    return sequentialVerdict(rule, outcomes);
  });
  expect(verdicts.filter((verdict) => verdict === wrong).length / verdicts.length).toBeLessThanOrEqual(0.05);
});
