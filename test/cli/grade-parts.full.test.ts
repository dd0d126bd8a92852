import { expect, it } from "vitest";
import { workspace } from "#test/rehearse";
import { runForReport } from "./fixtures";

it("grades more conversations than a test can have in parts, and grades all the parts again", async () => {
  const suite = workspace({
    "rehearse.yaml": {
      agent: { type: "recorded", file: "calls.jsonl", grade: "all" },
      tests: [{ name: "greets", checks: [{ says: "hello" }] }],
    },
    "calls.jsonl": Array.from({ length: 1001 }, (_, index) => ({
      id: `c${index}`,
      messages: [{ role: "assistant", content: index < 1000 ? "Hello." : "No." }],
    })),
  });
  const { report } = await runForReport(suite);
  const again = await runForReport(suite, ["--rejudge", report.run_id]);
  for (const { tests, trials } of [report, again.report]) {
    expect(tests.map(({ name, outcomes }) => [name, outcomes.length])).toEqual([
      ["greets (part 1 of 2)", 500],
      ["greets (part 2 of 2)", 501],
    ]);
    expect(trials.filter(({ status }) => status !== "passed")).toMatchObject([{ recording_id: "c1000" }]);
  }
});
