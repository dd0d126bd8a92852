import { describe, expect, it } from "vitest";
import { rateDifference } from "./difference";
import { fisherDrop, type Stratum, stratifiedDrop, taroneLevel } from "./exact-test";
import { cohensKappa } from "./kappa";
import known from "./known-answers.json";
import { passK } from "./pass-k";
import { medianAndP95 } from "./percentiles";
import { wilsonInterval } from "./wilson";

const near = (values: number[]) => values.map((value) => expect.closeTo(value, 7));

function stratumOf([passed = 0, failed = 0, laterPassed = 0, laterFailed = 0]: number[]): Stratum {
  return { before: { passed, failed }, after: { passed: laterPassed, failed: laterFailed } };
}

describe(`agreement with ${known.source}`, () => {
  it.each(known.wilson)("Wilson's interval for $passed of $of", ({ passed, of, interval }) => {
    expect(wilsonInterval(passed, of)).toEqual(near(interval));
  });

  it.each(known.pairs)("Fisher's test and Newcombe's interval for $counts", ({ counts, p, interval }) => {
    expect(fisherDrop(stratumOf(counts)).p / p).toBeCloseTo(1, 7);
    expect(rateDifference(stratumOf(counts))?.interval).toEqual(near(interval));
  });

  it.each(known.suites)("the stratified test gives $p", ({ counts, p }) => {
    expect(stratifiedDrop(counts.map(stratumOf)) / p).toBeCloseTo(1, 7);
  });

  it("the stratified test over 1,000 tests", () => {
    const strata = Array.from({ length: known.large.copies }, () => known.large.counts.map(stratumOf)).flat();
    expect(stratifiedDrop(strata) / known.large.p).toBeCloseTo(1, 6);
  });

  it.each(known.kappa)("Cohen's kappa for $counts", ({ counts, value, interval }) => {
    const [both = 0, onlyFirst = 0, onlySecond = 0, neither = 0] = counts;
    expect(cohensKappa({ both, onlyFirst, onlySecond, neither })).toEqual({
      value: expect.closeTo(value, 7),
      interval: near(interval),
    });
  });
});

it("gives tau-bench's published pass^1 to pass^4 from its pass counts", () => {
  const tasksByPasses = [14, 12, 10, 4, 10];
  const tests = tasksByPasses.flatMap((tasks, passed) =>
    new Array(tasks).fill({ passed, failed: 4 - passed }),
  );
  expect(passK(tests).map((value) => value.toFixed(3))).toEqual(["0.420", "0.273", "0.220", "0.200"]);
});

it("averages pass^k over the same graded tests for every k", () => {
  const tests = [
    { passed: 2, failed: 0 },
    { passed: 2, failed: 2 },
    { passed: 0, failed: 0 },
  ];
  expect(passK(tests)).toEqual(near([(1 + 1 / 2) / 2, (1 + 1 / 6) / 2]));
  expect(passK([{ passed: 0, failed: 0 }])).toEqual([]);
});

it("corrects only for the tests that could reach the level", () => {
  expect(taroneLevel([0.004, 0.5, 0.5, 1], 0.025)).toBe(0.025);
  expect(taroneLevel([0.004, 0.004, 0.004, 0.024, 1], 0.025)).toBe(0.025 / 3);
  expect(taroneLevel(new Array(50).fill(1e-9), 0.025)).toBe(0.025 / 50);
  expect(taroneLevel(new Array(50).fill(0.004), 0.025)).toBe(0.025 / 7);
});

it("has no kappa without variety, and no interval for one that is perfect", () => {
  expect(cohensKappa({ both: 9, onlyFirst: 0, onlySecond: 0, neither: 0 })).toBeNull();
  expect(cohensKappa({ both: 0, onlyFirst: 0, onlySecond: 0, neither: 0 })).toBeNull();
  expect(cohensKappa({ both: 2, onlyFirst: 0, onlySecond: 0, neither: 2 })).toEqual({
    value: 1,
    interval: null,
  });
});

it("takes percentiles by nearest rank", () => {
  expect(medianAndP95(Array.from({ length: 100 }, (_, index) => 100 - index))).toEqual({
    median: 50,
    p95: 95,
  });
  expect(medianAndP95([7])).toEqual({ median: 7, p95: 7 });
  expect(medianAndP95([])).toBeNull();
});
