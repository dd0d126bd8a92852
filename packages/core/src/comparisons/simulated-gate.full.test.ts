import { expect, it } from "vitest";
import { gatedPlan, playPlan } from "#test/gated-runs";
import { planOf } from "#test/scripted-engine";
import { seededRandom } from "#test/seeded";
import { countOutcomes, sumCounts, totalOf } from "../results/outcomes";
import { weighChange } from "./weigh-change";

const tests = (count: number, rate: number) => new Array<number>(count).fill(rate);
const mixed = [...tests(20, 0.99), ...tests(10, 0.9), ...tests(10, 0.7), ...tests(5, 0.5), ...tests(5, 0.2)];

/** Seeded runs under the gate, each with a baseline of its own. The figures are printed, since the docs quote them. */
function simulate(label: string, before: number[], after: number[], repeats: number, runs = 250) {
  const random = seededRandom(2027);
  const draw = (rate = 0) => (random() < rate ? "p" : "f");
  const plan = planOf(before.length, repeats);
  const shares = { passed: 0, failed: 0, inconclusive: 0 };
  let [extra, foundAlone, lost] = [0, 0, 0];
  for (let run = 0; run < runs; run++) {
    const baseline = before.map((rate) => Array.from({ length: repeats }, () => draw(rate)).join(""));
    const gated = gatedPlan(plan, baseline);
    const report = playPlan(gated, (test) => draw(after[test]));
    const pairs = report.tests.map((after, test) => ({ before: countOutcomes(baseline[test] ?? ""), after }));
    const isFoundAlone = weighChange(pairs, false).verdict === "regressed";
    if (isFoundAlone) foundAlone += 1;
    if (isFoundAlone && report.verdict !== "failed") lost += 1;
    shares[report.verdict] += 1;
    extra += totalOf(sumCounts(report.tests.flatMap((test) => test.follow_up ?? [])));
  }
  const figures = {
    failed: shares.failed / runs,
    foundAlone: foundAlone / runs,
    lost: lost / runs,
    notPassed: 1 - shares.passed / runs,
    extra: extra / (runs * before.length * repeats),
  };
  const printed = Object.entries(figures).map(([name, share]) => `${name} ${(share * 100).toFixed(1)}%`);
  console.info(`${label}, ${repeats} repeats: ${printed.join(", ")}`);
  return figures;
}

it.each([1, 3, 5])("always fails a test that always passed and now never does, at %i repeats", (repeats) => {
  expect(simulate("100% to 0%", mixed.with(0, 1), mixed.with(0, 0), repeats, 100).failed).toBe(1);
});

it("fails a test that falls from 100% to 10% at least 90% of the time, at 5 repeats", () => {
  expect(simulate("100% to 10%", mixed.with(0, 1), mixed.with(0, 0.1), 5).failed).toBeGreaterThanOrEqual(0.9);
});

it("seldom passes such a test at 3 repeats, though the baseline then says too little to confirm its fall", () => {
  expect(simulate("100% to 10%", mixed.with(0, 1), mixed.with(0, 0.1), 3).notPassed).toBeGreaterThan(0.85);
});

it("weighs together six tests that all fall from 100% to 17%, at 1 repeat", () => {
  const { failed, notPassed } = simulate("Six from 100% to 17%", tests(6, 1), tests(6, 0.17), 1);
  expect(notPassed).toBeGreaterThanOrEqual(0.99);
  expect(failed).toBeGreaterThanOrEqual(0.8);
});

it("mostly does not pass one such test among 20 that never fail, at 1 repeat", () => {
  const after = tests(20, 1).with(0, 0.17);
  expect(simulate("One of 20 from 100% to 17%", tests(20, 1), after, 1).notPassed).toBeGreaterThan(0.7);
});

it("does not take weak tests that were lucky in the baseline for a fall", () => {
  expect(simulate("Unchanged at 20%", tests(30, 0.2), tests(30, 0.2), 1).notPassed).toBeLessThanOrEqual(0.05);
});

// At 1 repeat, each test that went from a pass to a failure must be played until it passes, which alone costs 21%.
it.each([
  [1, 0.3],
  [2, 0.15],
  [3, 0.15],
  [5, 0.15],
  [20, 0.15],
])(
  "passes 95% of unchanged runs at %i repeats, with extra trials of at most %f of the planned",
  (repeats, cost) => {
    const { notPassed, extra } = simulate("Unchanged", mixed, mixed, repeats, 1000);
    expect(notPassed).toBeLessThanOrEqual(0.05);
    expect(extra).toBeLessThanOrEqual(cost);
  },
);

it("fails 10 of 50 tests falling from 95% to 60% whenever the comparison alone finds them", () => {
  const dropped = [...tests(10, 0.6), ...tests(40, 0.95)];
  const { failed, lost } = simulate("A broad drop", tests(50, 0.95), dropped, 5, 1000);
  expect(failed).toBeGreaterThanOrEqual(0.8);
  expect(lost).toBe(0);
});
