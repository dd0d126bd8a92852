import { expect, it } from "vitest";
import { parse } from "yaml";
import type { AgentReply, ModelRequest } from "#test/stand-in-model";
import { agent, judge, lookupTool, project, runForReport } from "../cli/fixtures";

const cancelTool = { type: "function", function: { name: "cancel_order" } };
const simulation = {
  name: "refund",
  type: "simulation",
  dynamic_variables: { order: "007" },
  user_script: ["Hello {{x", "Where is order {{order}}?", "Thanks.", "Bye."],
  mocks: { lookup_order: { result: { status: "lost" } }, cancel_order: { result: "done" } },
};

const right: AgentReply = { calls: [{ name: "lookup_order", arguments: { order_id: "007" } }] };

/** Runs the simulation with an agent that gives this answer to the question, and pins its failure. */
async function pinned(expectation: object, faulty: AgentReply, ...flags: string[]) {
  const answer = ({ body, last }: ModelRequest) =>
    last.startsWith("Where") ? (body.model === "fixed" ? right : faulty) : "Very well.";
  const suite = {
    agent: { ...agent, tools: [lookupTool, cancelTool] },
    judge,
    tests: [{ ...simulation, ...expectation }],
  };
  const space = await project(
    { "rehearse.yaml": suite },
    {
      agent: answer,
      judge: ({ last }) => {
        const invents = JSON.stringify(JSON.parse(last).transcript).includes("555");
        return [invents ? { verdict: "fail", quote: "call 555", cause: "Invented a number" } : "pass"];
      },
    },
  );
  const { report } = await runForReport(space);
  const exit = await space.rehearse(["pin", report.trials[0]?.id ?? "", "--out", "pinned.yaml", ...flags]);
  return { space, exit, test: exit.code === 0 ? parse(space.read("pinned.yaml")) : undefined };
}

const calls = (name: string, given: object = {}): AgentReply => ({ calls: [{ name, arguments: given }] });
const lookUp = { name: "lookup_order", with: { order_id: "{{order}}" } };

it.each([
  [
    "a judged failure",
    { success_conditions: ["Invents nothing."] },
    { text: "Please call 555-0100." },
    "llm",
    2,
  ],
  ["forbidden words", { checks: [{ never_says: "555" }] }, { text: "Please call 555-0100." }, "llm", 1],
  ["a forbidden call", { checks: [{ not_called: "cancel_order" }] }, calls("cancel_order"), "tool", 1],
  [
    "a wrong argument",
    { checks: [{ called: lookUp.name, with: lookUp.with }] },
    calls("lookup_order", { order_id: "7" }),
    "tool",
    1,
  ],
  [
    "a wrong argument among `calls`",
    { checks: [{ calls: [lookUp] }] },
    calls("lookup_order", { order_id: "7" }),
    "tool",
    1,
  ],
  ["an extra call", { checks: [{ calls: [], among: ["cancel_order"] }] }, calls("cancel_order"), "tool", 1],
])(
  "pins %s as a test that fails until the agent is fixed",
  async (_what, expectation, faulty, type, callsEach) => {
    const { space, exit, test } = await pinned(expectation, faulty);
    expect(exit).toMatchObject({ code: 0, stdout: expect.stringContaining("--tests pinned.yaml") });
    expect(test.type).toBe(type);
    expect(test.chat_history).toEqual([
      { user: "Hello {{x" },
      { agent: "Very well." },
      { user: "Where is order 007?" },
    ]);

    space.model.requests.length = 0;
    expect(
      (await runForReport(space, ["--tests", "pinned.yaml", "--repeat", "3"])).report.totals.failed,
    ).toBe(3);
    expect(space.model.requests.filter(({ role }) => role !== "namer")).toHaveLength(3 * callsEach);
    expect((await runForReport(space, ["--tests", "pinned.yaml", "--model", "fixed"])).code).toBe(0);
  },
);

it("asks for the turn when a call is missing, and takes it", async () => {
  const expectation = { checks: [{ called: "lookup_order" }] };
  const refused = await pinned(expectation, { text: "No idea." });
  expect(refused.exit).toMatchObject({ code: 2, stderr: expect.stringContaining("--turn") });
  const { test } = await pinned(expectation, { text: "No idea." }, "--turn", "4");
  expect(test).toMatchObject({ checks: [{ called: "lookup_order" }], chat_history: { length: 3 } });
});

it("refuses to pin a trial that passed", async () => {
  const { exit } = await pinned({ checks: [{ called: "lookup_order" }] }, right);
  expect(exit).toMatchObject({ code: 2, stderr: expect.stringContaining("Only a failure") });
});
