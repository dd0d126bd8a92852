import { expect, it } from "vitest";
import type { Comparison } from "#core/comparisons/comparison";
import type { StandInScript } from "#test/stand-in-model";
import { agent, helpTest, judge, project, runForReport } from "../cli/fixtures";

const names = (count: number) => Array.from({ length: count }, (_, index) => `t${index}`);
const suiteOf = (tests: object[], more: object = {}) => ({
  "rehearse.yaml": { agent, judge, repeat: 5, tests, ...more },
});

/** The model "broken" fails t0 and t1. Every model fails one trial in five of "flaky". */
function moody(): StandInScript {
  let flaky = 0;
  return {
    agent({ body, last }) {
      const fails =
        last === "flaky" ? ++flaky % 5 === 0 : body.model === "broken" && ["t0", "t1"].includes(last);
      return fails ? "No." : "I can help.";
    },
  };
}

it("compares two runs by id or by file, and exits with 1 on a regression", async () => {
  const space = await project(suiteOf([...names(10), "flaky"].map((name) => helpTest(name))), moody());
  const before = await runForReport(space);
  space.write({ "before.json": space.read("out/report.json") });
  const after = await runForReport(space, ["--model", "broken"]);

  const byId = await space.rehearse([
    "compare",
    before.report.run_id,
    after.report.run_id,
    "--json",
    "by-id.json",
  ]);
  expect(byId.code).toBe(1);
  expect(byId.stdout).toMatch(/regressed +5\/5 100% +0\/5 0% +-100 +-100 to -39 +t0/);
  expect(byId.stdout).toContain("agent.model: agent-model → broken");
  expect(byId.stdout).toMatch(/persisting +1 +11 +3 tests: Did not say "help"/);
  const comparison: Comparison = JSON.parse(space.read("by-id.json"));
  expect(comparison.tests.filter(({ verdict }) => verdict === "regressed").map(({ name }) => name)).toEqual([
    "t0",
    "t1",
  ]);

  const byFile = await space.rehearse([
    "compare",
    "before.json",
    "out/report.json",
    "--json",
    "-",
    "--data-dir",
    "none",
  ]);
  expect(JSON.parse(byFile.stdout)).toEqual(comparison);

  const same = await space.rehearse(["compare", "before.json", before.report.run_id]);
  expect(same.code).toBe(0);
  expect(same.stdout).toMatch(
    /Could miss +a drop of under \d+ points[\s\S]*To settle +\d+ repeats[\s\S]*NO CHANGE DETECTED/,
  );
});

it("exits with 3 on runs that are too small, and with 2 on a file that is no report", async () => {
  const space = await project(
    { ...suiteOf([helpTest("t0")], { repeat: 2 }), "other.json": { tests: 3 } },
    moody(),
  );
  const [before, after] = [await runForReport(space), await runForReport(space, ["--model", "broken"])];
  const small = await space.rehearse(["compare", before.report.run_id, after.report.run_id]);
  expect(small).toMatchObject({ code: 3, stdout: expect.stringContaining("too small") });
  const wrong = await space.rehearse(["compare", "other.json", after.report.run_id]);
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining("not a report") });
});

it("passes a flaky but unchanged suite under the regression gate, and holds new tests to their own", async () => {
  const tests = [...names(10), "flaky"].map((name) => helpTest(name));
  const space = await project(suiteOf(tests), moody());
  const main = await runForReport(space);
  expect(main.code).toBe(1);
  const gate = ["--baseline", main.report.run_id, "--gate", "regression"];

  expect((await runForReport(space, gate)).code).toBe(0);
  expect((await runForReport(space, ["--baseline", main.report.run_id])).code).toBe(1);
  const broken = await runForReport(space, [...gate, "--model", "broken"]);
  expect(broken).toMatchObject({ code: 1, report: { comparison: { verdict: "regressed" } } });

  space.write(suiteOf([...tests, helpTest("new", { checks: [{ says: "refund" }] })]));
  const added = await runForReport(space, gate);
  expect(added).toMatchObject({ code: 1, report: { comparison: { verdict: "no_change_detected" } } });
  expect(added.report.tests.filter(({ verdict }) => verdict === "failed").map(({ name }) => name)).toEqual([
    "new",
  ]);
});

it("runs variants turn about, and keeps them out of the tests' history", async () => {
  const space = await project(suiteOf(names(10).map((name) => helpTest(name))), moody());
  await runForReport(space);
  space.model.requests.length = 0;
  const { code, stdout } = await space.rehearse(["run", "--variant", "model=broken"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/Tokens[\s\S]*Latency[\s\S]*REGRESSED/);
  const firstHalf = space.model.requests.slice(0, 50).filter(({ body }) => body.model === "broken");
  expect(firstHalf.length).toBeGreaterThan(15);
  expect(firstHalf.length).toBeLessThan(35);
  expect((await space.rehearse(["history"])).stdout).toContain("10 steady.");
});

it("tells a steady test from a flaky one and from one that broke, and names the run", async () => {
  const space = await project(suiteOf(["t0", "t5", "flaky"].map((name) => helpTest(name))), moody());
  await runForReport(space);
  const breaking = await runForReport(space, ["--model", "broken"]);
  await runForReport(space, ["--model", "broken"]);
  const { stdout } = await space.rehearse(["history"]);
  expect(stdout).toMatch(new RegExp(`broken +5/5 0/5 0/5 +t0 since ${breaking.report.run_id}`));
  expect(stdout).toMatch(/flaky +4\/5 4\/5 4\/5 +flaky\n.*steady +5\/5 5\/5 5\/5 +t5/);
});

it("keeps a cluster's id across runs, however the judge words its cause", async () => {
  const tests = names(4).map((name) => ({
    name,
    chat_history: [{ user: name }],
    success_condition: "Checks identity.",
  }));
  const wordings = ["Skipped the identity check", "Never asked who was calling", "Did not verify the caller"];
  const space = await project(suiteOf(tests), {
    judge: ({ index }) => [{ verdict: "fail", cause: index < 20 ? wordings[index % 2] : wordings[2] }],
    namer: ({ causes }) => causes.map(() => "Skips identity check"),
  });
  const [first, second] = [await runForReport(space), await runForReport(space)];
  expect(first.report.clusters).toMatchObject([{ title: "Skips identity check", tests: 4, trials: 20 }]);
  expect(first.stdout).toContain("4 tests: Skips identity check");
  expect(space.model.requests.findLast(({ role }) => role === "namer")?.last).toContain(
    "Skips identity check",
  );
  expect(second.report.clusters).toEqual(first.report.clusters);
});

it("takes for `latest` neither a run that the gate rejected nor a try of one test", async () => {
  const space = await project(suiteOf(names(10).map((name) => helpTest(name))), moody());
  const good = await runForReport(space);
  await runForReport(space, ["--filter", "t3"]);
  for (let attempt = 0; attempt < 2; attempt++) {
    const { code, report } = await runForReport(space, [
      "--model",
      "broken",
      "--baseline",
      "latest",
      "--gate",
      "regression",
    ]);
    expect([code, report.comparison?.before.run_id]).toEqual([1, good.report.run_id]);
  }
});

it("gives one cause one id in variants that finish together, and against a baseline from another machine", async () => {
  const test = { name: "t", chat_history: [{ user: "Hi" }], success_condition: "Checks identity." };
  const space = await project(suiteOf([test]), {
    judge: ({ index }) => [{ verdict: "fail", cause: `Did not verify, in words ${index}` }],
    namer: ({ causes, index, last }) =>
      causes.map(() => JSON.parse(last).known_titles[0] ?? `Wording ${index}`),
  });
  const variants = await space.rehearse(["run", "--variant", "model=other"]);
  expect(variants.stdout.match(/^(new|persisting|gone) /gm)).toEqual(["persisting "]);
  await runForReport(space);
  space.write({ "main.json": space.read("out/report.json") });
  const { report } = await runForReport(space, ["--baseline", "main.json", "--data-dir", "fresh"]);
  expect(report.comparison?.clusters.map(({ change }) => change)).toEqual(["persisting"]);
});
