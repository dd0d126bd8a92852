import { expect, it } from "vitest";
import type { Calibration } from "#core/results/report";
import type { Workspace } from "#test/rehearse";
import { refusal, type StandInScript } from "#test/stand-in-model";
import { agent, judge, project, runForReport } from "../cli/fixtures";

const graded = (last: string) => JSON.stringify(JSON.parse(last).transcript);

/** Passes whatever says sorry, and as the model "strict" nothing. */
const sorryJudge: StandInScript["judge"] = ({ body, last }) => {
  const passes = body.model !== "strict" && /sorry/i.test(graded(last));
  return [{ verdict: passes ? "pass" : "fail", reason: passes ? "It says sorry." : "No apology." }];
};

const test = {
  name: "apology",
  dynamic_variables: { who: "Ada" },
  chat_history: [{ user: "I was charged twice." }],
  success_condition: "Apologises to {{who}}.",
  success_examples: ["Sorry, {{who}}.", "My apologies."],
  failure_examples: ["Not our problem.", "Sorry, but that is your own fault."],
};

async function calibrate({ rehearse, read }: Workspace, ...flags: string[]) {
  const exit = await rehearse(["calibrate", ...flags, "--json", "calibration.json"]);
  expect(exit.stderr).not.toMatch(/error|problem/i);
  const figures: Calibration = JSON.parse(read("calibration.json"));
  return { ...exit, figures };
}

it("grades each example with that one held out, and lists the disagreements", async () => {
  const space = await project({ "rehearse.yaml": { agent, judge, tests: [test] } }, { judge: sorryJudge });
  const { code, stdout, figures } = await calibrate(space);
  expect(code).toBe(0);
  expect(figures).toMatchObject({
    agreement: { count: 2, of: 4 },
    kappa: { value: 0 },
    false_passes: { count: 1, of: 2 },
    false_failures: { count: 1, of: 2 },
  });
  expect(stdout).toMatch(/false pass +apology: failure example 2\n +Judge +It says sorry\./);
  expect(stdout).toMatch(/false failure +apology: success example 2/);

  expect(space.model.counts).toMatchObject({ agent: 0, judge: 4, namer: 0 });
  for (const { last } of space.model.requests) {
    const { criteria, context, transcript } = JSON.parse(last);
    const shown = [...criteria[0].examples.success, ...criteria[0].examples.failure];
    expect([criteria[0].text, context[0].text, shown.length]).toEqual([
      "Apologises to Ada.",
      "I was charged twice.",
      3,
    ]);
    expect(shown).not.toContain(transcript[0].text);
  }
  expect((await calibrate(space, "--min-agreement", "0.8")).code).toBe(1);
  expect((await space.rehearse(["runs"])).stdout).not.toContain("run_");
});

it("holds the judge against marked trials, and a mark changes no verdict", async () => {
  const suite = { agent, judge, repeat: 2, tests: [test] };
  const space = await project(
    { "rehearse.yaml": suite },
    { judge: sorryJudge, agent: () => "Sorry, go away." },
  );
  const { report } = await runForReport(space);
  const [first = "", second = ""] = report.trials.map(({ id }) => id);
  expect((await space.rehearse(["mark", first, "wrong"])).stdout).toContain("should have failed");
  await space.rehearse(["mark", second, "right"]);

  expect((await calibrate(space, "--marks")).figures).toMatchObject({
    cases: 2,
    disagreements: [{ case: first, label: "failed" }],
  });
  await space.rehearse(["mark", second, "none"]);
  expect((await calibrate(space, "--marks", "--judge-model", "strict")).figures.agreement).toMatchObject({
    count: 1,
    of: 1,
  });
  expect(JSON.parse((await space.rehearse(["show", report.run_id, "--json", "-"])).stdout)).toEqual(report);
});

it("calibrates on a labelled file with no suite, and leaves out what the judge could not grade", async () => {
  const labels = [
    { id: "a", reply: "Sorry.", criterion: "Apologises.", pass: true, context: "Policy: always apologise." },
    {
      reply: "No.",
      messages: [{ role: "user", content: "Help" }],
      labels: { kind: { criterion: "Is kind.", pass: false } },
    },
    { reply: "Filtered.", criterion: "Apologises.", pass: true },
  ];
  const space = await project(
    { "labels.jsonl": labels, "bad.jsonl": [labels[0], { reply: "x", criterion: "y" }] },
    {
      judge: sorryJudge,
      intercept: ({ last }) =>
        last.includes("Filtered") ? refusal(400, "No.", "content_filter") : undefined,
    },
  );
  const flags = ["--labels", "labels.jsonl", "--judge-model", "any"];
  expect((await calibrate(space, ...flags)).figures).toMatchObject({
    ungraded: 1,
    agreement: { count: 2, of: 2 },
  });
  expect(space.model.requests.some(({ last }) => last.includes("Policy: always apologise."))).toBe(true);
  expect((await calibrate(space, ...flags, "--min-agreement", "1")).code).toBe(3);
  const bad = await space.rehearse(["calibrate", "--labels", "bad.jsonl", "--judge-model", "any"]);
  expect(bad).toMatchObject({ code: 2, stderr: expect.stringMatching(/bad\.jsonl:2[\s\S]*"pass"/) });
});

it("grades a run's stored conversations again with today's criteria, and calls no agent", async () => {
  const other = { ...test, name: "other", chat_history: [{ user: "Crash now." }] };
  const moved = { ...test, name: "moved" };
  const space = await project(
    { "rehearse.yaml": { agent, judge, repeat: 3, tests: [test, other, moved] } },
    {
      judge: sorryJudge,
      agent: ({ last }) =>
        last === "Crash now." ? { raw: refusal(400, "No.", "content_filter") } : "Sorry about that.",
    },
  );
  const first = await runForReport(space);
  const agentCalls = space.model.counts.agent;
  const today = [
    { ...test, success_condition: "Is contrite." },
    other,
    { ...moved, chat_history: [{ user: "Other words." }] },
  ];
  space.write({ "rehearse.yaml": { agent, judge, tests: today } });
  const { report } = await runForReport(space, ["--rejudge", first.report.run_id, "--judge-model", "strict"]);

  expect(first.report.tests.map(({ outcomes }) => outcomes)).toEqual(["ppp", "eee", "ppp"]);
  expect(report.tests.map(({ outcomes }) => outcomes)).toEqual(["fff", "eee"]);
  expect(report.notes.join()).toContain("1 test");
  expect(space.model.counts.agent).toBe(agentCalls);
  expect(space.model.requests.findLast(({ role }) => role === "judge")?.last).toMatch(
    /Is contrite.*Sorry about that/,
  );
});
