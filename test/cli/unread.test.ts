import { expect, it } from "vitest";
import { workspace } from "#test/rehearse";
import { server } from "./fixtures";

const noRefund = { name: "no refund", checks: [{ not_called: "refund" }] };
const recorded = { "rehearse.yaml": { agent: { type: "recorded", file: "runs.jsonl" }, tests: [noRefund] } };
const recording = (test: string, more = {}) => ({
  test,
  messages: [{ role: "assistant", content: "Done.", ...more }],
});

it.each([["run"], ["import", "runs.jsonl"]])(
  "%s refuses a recording whose calls it would drop",
  async (...command) => {
    const runs = [
      recording("no refund"),
      recording("no refund", { toolInvocations: [{ toolName: "refund" }] }),
    ];
    const { code, stderr } = await workspace({ ...recorded, "runs.jsonl": runs }).rehearse(command);
    expect([code, stderr]).toEqual([2, expect.stringContaining("runs.jsonl:2: messages.0.toolInvocations")]);
  },
);

it("refuses a recording that a differently typed name would leave out", async () => {
  const runs = [recording("no refund"), recording("No_Refund")];
  const { code, stderr } = await workspace({ ...recorded, "runs.jsonl": runs }).rehearse(["run"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('Did you mean "no refund"?')]);
});

it("is inconclusive on a reply with unread speech, and passes once the suite ignores that part", async () => {
  const { url } = await server(() => ({ body: { message: "Hello.", footer: "We guarantee nothing." } }));
  const tests = [{ name: "no promise", user_script: ["Hi"], checks: [{ never_says: "guarantee" }] }];
  const run = (response: object) =>
    workspace({ "rehearse.yaml": { agent: { type: "http", url, response }, tests } }).rehearse(["run"]);
  expect(await run({})).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('add "footer" to response.ignore'),
  });
  expect((await run({ ignore: ["footer"] })).code).toBe(0);
});
