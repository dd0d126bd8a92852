import { expect, it } from "vitest";
import { workspace } from "#test/rehearse";
import { agent, helpTest, project, runForReport } from "./fixtures";

it("takes the rule from the suite, lets flags beat it, and labels the rates", async () => {
  const tests = [helpTest("good")];
  const suite = await project({
    "rehearse.yaml": { agent, repeat: "auto", auto_repeat: { unreliable: 0.5 }, tests },
  });
  // Passes in a row needed: ln(0.95 / 0.05) / ln(0.95 / unreliable), which is 4.6 for 0.5 and 9.6 for 0.7.
  const { report, stdout } = await runForReport(suite, ["--markdown", "summary.md"]);
  expect(report.totals.passed).toBe(5);
  for (const text of [stdout, suite.read("summary.md")]) expect(text).toContain("Rate at stop");
  expect((await runForReport(suite, ["--unreliable", "0.7"])).report.totals.passed).toBe(10);
  expect((await runForReport(suite, ["--repeat", "2"])).report.settings.stopping).toEqual({ kind: "fixed" });
});

it.each([
  [["--reliable", "0.9"], /--reliable needs --repeat auto/],
  [["--repeat", "auto", "--max-repeat", "9"], /need 10 passes in a row/],
  [["--repeat", "auto", "--reliable", "0.6"], /must be above/],
  [["--repeat", "auto", "--min-pass-rate", "0.8"], /take the place of --min-pass-rate/],
])("refuses %j", async (args, message) => {
  const suite = workspace({ "rehearse.yaml": { agent, tests: [helpTest("any")] } });
  const { code, stderr } = await suite.rehearse(["validate", ...args]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});
