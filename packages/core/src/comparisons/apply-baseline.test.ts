import { expect, it } from "vitest";
import { testNotes, verdictReason } from "#formats/reports/verdict-wording";
import { gatedPlan, playPlan } from "#test/gated-runs";
import { planOf } from "#test/scripted-engine";
import type { Report } from "../results/report";
import type { Plan } from "../runs/plan";
import { autoRepeatOf } from "../runs/stopping";
import { compareRuns } from "./compare-runs";

const many = (count: number, outcomes: string) => new Array<string>(count).fill(outcomes);
/** Each test plays its letters in order, and then goes on with its last. */
const script = (after: string[]) => (test: number, repetition: number) =>
  after[test]?.[repetition] ?? after[test]?.at(-1) ?? "";

function gate(before: string[], after: string[], plan = planOf(before.length, before[0]?.length ?? 0)) {
  return playPlan(gatedPlan(plan, before), script(after));
}

function withOwnRate(plan: Plan, min_pass_rate: number): Plan {
  const tests = plan.tests.map((planned, index) =>
    index > 0 ? planned : { ...planned, min_pass_rate, test: { ...planned.test, min_pass_rate } },
  );
  return { ...plan, tests };
}

const notesOfFirst = (report: Report) => report.tests.slice(0, 1).flatMap((test) => testNotes(report, test));
const auto = (tests: number) => planOf(tests, 50, { stopping: autoRepeatOf({}).rule });

it.each([1, 2, 3, 5, 60])(
  "fails one collapse at %i repeats, though six other tests were mended",
  (repeats) => {
    const report = gate(["p".repeat(repeats), ...many(6, "f".repeat(repeats))], ["f", ...many(6, "p")]);
    expect(report.verdict).toBe("failed");
    expect(report.tests.map(({ verdict }) => verdict)).toEqual(["failed", ...many(6, "passed")]);
    expect(report.tests[0]).toMatchObject({ passed: 0, failed: repeats, follow_up: { result: "confirmed" } });
  },
);

it("fails a collapse from 1/1 among a thousand tests, after 50 failures in a row", () => {
  const report = gate(many(1000, "p"), ["f", ...many(999, "p")]);
  expect(report.verdict).toBe("failed");
  expect(report.tests[0]?.follow_up?.failed).toBeGreaterThanOrEqual(49);
  expect(report.tests.filter((test) => test.follow_up)).toHaveLength(1);
});

it("clears a stumble, and keeps the extra trials out of the test's figures", () => {
  const report = gate(many(20, "ppp"), ["fffp", ...many(19, "p")]);
  expect(report.verdict).toBe("passed");
  expect(report.tests[0]).toMatchObject({ pass_rate: 0, badge: "red", follow_up: { result: "cleared" } });
  expect(notesOfFirst(report)).toEqual([
    "Passes because it is not shown to be worse than the baseline's 3/3",
    expect.stringMatching(/extra trials .* fall from 3\/3 is not confirmed/),
  ]);
});

const oneIn = (n: number) => `${"f".repeat(n - 1)}p`.repeat(60);

it.each([
  [1, 33],
  [20, 20],
  [1, 6],
])("at %i repeats, does not clear a fall from 1/1 to one pass in %i", (repeats, n) => {
  const report = gate(many(6, "p"), [oneIn(n), ...many(5, "p")], planOf(6, repeats));
  expect(report).toMatchObject({ verdict: "inconclusive", comparison: { obstacle: "unconfirmed_fall" } });
  expect(notesOfFirst(report)).toEqual([expect.stringContaining("A baseline with more repeats")]);
});

it("confirms together the falls that none shows alone, and leaves a stumble out of it", () => {
  const { verdict, tests } = gate(many(7, "p"), [...many(4, oneIn(10)), "fp", "p", "p"], planOf(7, 1));
  expect(verdict).toBe("failed");
  expect(tests.map((test) => test.verdict)).toEqual([...many(4, "failed"), ...many(3, "passed")]);
});

it("calls a fall from 1/1 to 1/20 inconclusive where no more can be played", () => {
  const [before, after] = [many(9, "p"), [oneIn(20), ...many(8, "p")]];
  const recorded: Plan = { ...planOf(9, 20), agent: { type: "recorded", file: "calls.jsonl" } };
  expect(gate(before, after, recorded).comparison?.obstacle).toBe("unconfirmed_fall");
});

it("passes an unchanged run of any size, since it would have shown a collapse", () => {
  expect(gate(["p"], ["p"]).verdict).toBe("passed");
});

it.each(["fffe", "fffep", "fffs"])("does not pass a follow-up that goes ungraded, as in %s", (after) => {
  const report = gate(many(20, "ppp"), [after, ...many(19, "p")]);
  expect(report).toMatchObject({ verdict: "inconclusive", comparison: { obstacle: "unconfirmed_fall" } });
  expect(report.tests[0]?.follow_up?.result).toBe("undecided");
});

it("confirms a collapse in spite of a stray error", () => {
  expect(gate(many(20, "ppp"), ["fffef", ...many(19, "p")]).verdict).toBe("failed");
});

it("follows up a test that now mostly errors, and does not pass it", () => {
  expect(gate(many(20, "ppp"), ["pe", ...many(19, "p")]).verdict).toBe("inconclusive");
});

it("follows up a test that mostly passed and now never does", () => {
  expect(gate(["pppff", ...many(9, "ppppp")], ["f", ...many(9, "p")]).verdict).toBe("failed");
});

it("follows up after the last wave of repeat auto", () => {
  const report = gate(many(20, "p"), ["f", ...many(19, "p")], auto(20));
  expect(report.verdict).toBe("failed");
  expect(report.tests[0]).toMatchObject({ outcomes: "f".repeat(10), follow_up: { failed: 40 } });
});

it("calls a collapse inconclusive where no more can be played", () => {
  const live = planOf(20, 3);
  const recorded: Plan = { ...live, agent: { type: "recorded", file: "calls.jsonl" } };
  const regraded = { ...live, tests: live.tests.map((test) => ({ ...test, regrades: [] })) };
  for (const plan of [recorded, regraded]) {
    const report = gate(many(20, "ppp"), ["f", ...many(19, "p")], plan);
    expect([report.verdict, report.tests[0]?.follow_up]).toEqual(["inconclusive", undefined]);
  }
});

it("plays no more for a baseline that is not the gate, or for an edited test", () => {
  const plan = gatedPlan(planOf(1, 3), ["ppp"]);
  const shown = { ...plan, baseline: plan.baseline && { ...plan.baseline, is_gate: false } };
  const edited = { ...plan, tests: plan.tests.map((one) => ({ ...one, test: { name: "t0" } })) };
  for (const one of [shown, edited]) {
    const { verdict, tests } = playPlan(one, () => "f");
    expect([verdict, tests[0]?.follow_up]).toEqual(["failed", undefined]);
  }
});

it("leaves the extra trials out of a later comparison", () => {
  const stumbled = gate(many(20, "ppp"), ["fffp", ...many(19, "p")]);
  const { tests } = compareRuns(stumbled, stumbled);
  expect(tests.find(({ id }) => id === "t0")).toMatchObject({ before: { passed: 0 }, after: { passed: 0 } });
});

it("does not pass against a baseline in which nothing passed, or when nothing passes now", () => {
  expect(gate(many(9, "fffff"), many(9, "f")).verdict).toBe("inconclusive");
  expect(gate(many(3, "pffff"), many(3, "f")).verdict).toBe("inconclusive");
});

it("holds a test to its own min_pass_rate under the regression gate, and not to the suite's", () => {
  const [before, after] = [many(10, "ppppp"), ["ppppfp", ...many(9, "p")]];
  expect(gate(before, after).verdict).toBe("passed");
  const own = gate(before, after, withOwnRate(planOf(10, 5), 1));
  expect(own.verdict).toBe("failed");
  expect(verdictReason(own)).toContain("1 test missed its own min_pass_rate.");
  expect(notesOfFirst(own)).toEqual(["Below its own min_pass_rate of 100%"]);
  expect(gate(before, after, planOf(10, 5, { overrides_min_pass_rate: true })).verdict).toBe("failed");
});

it("holds a test to its own min_pass_rate under repeat auto", () => {
  const oneSlip = script(["fp"]);
  expect(playPlan(auto(1), oneSlip)).toMatchObject({ verdict: "passed", totals: { passed: 16, failed: 1 } });
  const own = playPlan(withOwnRate(auto(1), 1), oneSlip);
  expect([own.verdict, verdictReason(own)]).toEqual(["failed", "1 test missed its own min_pass_rate."]);
  expect(playPlan(withOwnRate(auto(1), 0.9), oneSlip).verdict).toBe("passed");
});

it("says why a red test passes under a low min_pass_rate", () => {
  const report = playPlan(withOwnRate(planOf(1, 5), 0.2), script(["pf"]));
  expect(notesOfFirst(report)).toEqual(["Passes because it meets its min_pass_rate of 20%"]);
});
