import { expect, it } from "vitest";
import { seededRandom } from "#test/seeded";
import { agent, helpTest, project, runForReport } from "../cli/fixtures";

const FIXED_REPEATS = 24;

it("makes at most half the agent calls of the fixed repeats that have the same error rates", async () => {
  const rateOf = (index: number) => (index % 10 === 0 ? 0.5 : index % 10 === 1 ? 0.95 : 0.99);
  const tests = Array.from({ length: 1000 }, (_, index) => helpTest(String(index)));
  const draws = tests.map((_, index) => seededRandom(index * 7919));
  const space = await project(
    { "rehearse.json": { agent, tests } },
    {
      record: false,
      agent: ({ last }) => ((draws[Number(last)]?.() ?? 1) < rateOf(Number(last)) ? "I can help." : "No."),
    },
  );
  const { report, stdout } = await runForReport(space, ["--repeat", "auto"]);

  const share = space.model.counts.agent / (tests.length * FIXED_REPEATS);
  console.info(
    `--repeat auto made ${space.model.counts.agent} agent calls: ${(share * 100).toFixed(1)}% of the fixed repeats'`,
  );
  expect(share).toBeLessThanOrEqual(0.5);
  expect(space.model.counts.agent).toBe(report.trials.length);
  const passed = (rate: number) =>
    report.tests.filter(({ verdict }, index) => rateOf(index) === rate && verdict === "passed");
  expect(passed(0.5).length).toBeLessThanOrEqual(2);
  expect(passed(0.99).length).toBeGreaterThanOrEqual(790);
  expect(stdout).toMatch(/stopped|decided/i);
});

it("is inconclusive for a test that is still undecided at the cap", async () => {
  const space = await project(
    { "rehearse.yaml": { agent, tests: [helpTest("wavering")] } },
    { agent: ({ index }) => (index % 7 === 3 ? "No." : "I can help.") },
  );
  const { code, report } = await runForReport(space, [
    "--repeat",
    "auto",
    "--max-repeat",
    "21",
    "--concurrency",
    "1",
  ]);
  expect(code).toBe(3);
  expect(report.tests[0]).toMatchObject({ verdict: "inconclusive", passed: 18, failed: 3 });
});

it("ends as inconclusive soon after the token budget is spent", async () => {
  const space = await project(
    { "rehearse.yaml": { agent, repeat: 1000, tests: [helpTest("long")] } },
    { delayMs: 50 },
  );
  const { code, report } = await runForReport(space, ["--max-tokens", "500", "--concurrency", "2"]);
  expect(code).toBe(3);
  expect(report.stop?.reason).toBe("budget");
  expect(space.model.counts.agent).toBeLessThan(100);
});

it("keeps to the budget when the provider reports no usage", async () => {
  const body = { choices: [{ message: { content: "I can help." } }] };
  const space = await project(
    { "rehearse.yaml": { agent, repeat: 1000, tests: [helpTest("long")] } },
    { delayMs: 50, agent: () => ({ raw: { body } }) },
  );
  const { report } = await runForReport(space, ["--max-tokens", "500", "--concurrency", "2"]);
  expect([report.stop?.reason, report.tokens.agent.input]).toEqual(["budget", 0]);
});
