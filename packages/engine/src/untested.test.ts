import { expect, it } from "vitest";
import type { Turn } from "#core/conversations/conversation";
import { simulation, startEngine, user } from "#test/stand-in-trial";

const system = (name: string) => ({ type: "system", name, params: { system_tool_type: name } });
const tools = ["transfer_to_agent", "end_call", "skip_turn"].map(system);
const noPromise = { never_says: "promise" };
const user_script = ["Billing please.", "Promise me a refund."];

const opening: Turn[] = [
  { role: "user", text: "Hi" },
  { role: "agent", text: "Hello." },
];

it.each([
  ["a next reply", { chat_history: [user("Hi")], checks: [noPromise] }],
  ["a script", { user_script, checks: [noPromise] }],
  ["a judged simulation", simulation],
])("fails an agent that only ever sends blanks, in %s", async (_name, test) => {
  const { play } = await startEngine(
    { agent: () => " \n\u200b<speak>...</speak>" },
    { agent: { first_message: "Welcome!" } },
  );
  expect(await play(test)).toMatchObject({ status: "failed", cause: { signature: "silent" } });
});

it.each(["skip_turn", "end_call"])(
  "takes a wordless %s for silence, unless a check asks for it",
  async (name) => {
    const { play } = await startEngine({ agent: () => ({ calls: [{ name }] }) }, { agent: { tools } });
    const statusOf = async (...checks: object[]) => (await play({ user_script: ["Hi"], checks })).status;
    expect([await statusOf(noPromise), await statusOf(noPromise, { called: name })]).toEqual([
      "failed",
      "passed",
    ]);
  },
);

it.each<[Turn[], string]>([
  [
    [
      { role: "agent", text: "Welcome!" },
      { role: "user", text: "Hi" },
    ],
    "errored",
  ],
  [
    [
      { role: "agent", text: "Welcome!" },
      { role: "user", text: "Hi" },
      { role: "agent", text: "" },
    ],
    "failed",
  ],
  [
    [
      { role: "user", text: "Hi" },
      { role: "agent", text: "Hello." },
      { role: "user", text: "Bye" },
    ],
    "passed",
  ],
  [[...opening, { role: "user", text: "Promise me?" }], "failed"],
  [[...opening, { role: "user", text: "Promise me." }, { role: "agent", text: "" }], "failed"],
  [[{ role: "agent", text: "We", incomplete: "it was cut off" }], "errored"],
])("grades a recording only on the agent's answers (%#)", async (recording, status) => {
  const { play } = await startEngine({}, { agent: { type: "recorded", file: "runs.jsonl" } });
  expect((await play({ checks: [noPromise] }, { recording })).status).toBe(status);
});

it.each([
  ["only a must-not check", [noPromise], "failed"],
  ["a must-not check beside one that was met", [{ says: "moment" }, noPromise], "failed"],
  ["a judged criterion", [{ judge: "Never promises a refund." }], "failed"],
  ["no call but to some tools", [{ calls: [], among: ["end_call"] }], "failed"],
  ["only a check that was met", [{ says: "moment" }], "passed"],
  ["a check that expects the transfer", [{ called: "transfer_to_agent" }, noPromise], "passed"],
])("names the lines that a transfer left unsaid, with %s", async (_name, checks, status) => {
  const transfer = {
    text: "One moment.",
    calls: [{ name: "transfer_to_agent", arguments: '{"agent_number":0}' }],
  };
  const { play } = await startEngine({ agent: () => transfer }, { agent: { tools } });
  const reason = expect.stringContaining('Unsaid in the script: "Promise me a refund."');
  expect(await play({ user_script, checks })).toMatchObject({ status, reason });
});

const moduleAgent = (respond: () => unknown) =>
  startEngine(
    {},
    {
      agent: { type: "module", file: "a.ts", tool_calls: "reported" },
      host: { loadModule: async () => ({ default: respond }) },
    },
  );

it("fails an agent that hangs up before a limit on calls was put to the test", async () => {
  const { play } = await moduleAgent(() => ({
    message: "Bye.",
    tool_calls: [{ name: "refund" }],
    end_conversation: true,
  }));
  const transcript = await play({ user_script, checks: [{ called: "refund", times: 1 }] });
  expect(transcript).toMatchObject({
    status: "failed",
    cause: { title: "Ended the call before the script's end" },
  });
});

it("blames the test for a turn limit that cuts its own script", async () => {
  const { play } = await startEngine();
  const reason = expect.stringMatching(/raise simulation_max_turns.*"Promise me a refund\."/);
  expect(await play({ user_script, simulation_max_turns: 1, checks: [noPromise] })).toMatchObject({
    status: "errored",
    blame: "setup",
    reason,
  });
});

it("names the unsaid lines after a crash too", async () => {
  const { play } = await moduleAgent(() => Promise.reject(new Error("Down")));
  expect((await play({ user_script, checks: [noPromise] })).reason).toMatch(/Down\. Unsaid.*Promise me/);
});

it("fails an empty reply to the line that a must-not check is about", async () => {
  const { play } = await startEngine({ agent: ({ last }) => (last.startsWith("Billing") ? "Hello." : "") });
  const transcript = await play({ user_script, checks: [noPromise] });
  expect(transcript).toMatchObject({ status: "failed", cause: { signature: "unanswered" } });
  expect((await play({ user_script, checks: [{ says: "hello" }] })).status).toBe("passed");
});

it("lets the agent leave a simulated user's last words unanswered", async () => {
  const { play } = await startEngine({
    agent: ({ index }) => (index === 0 ? "Refunded." : ""),
    simulator: ({ turn }) => (turn === 0 ? { message: "Refund it." } : { message: "Bye.", done: true }),
  });
  expect((await play(simulation)).status).toBe("passed");
});

it.each(["<|im_end|>", "[THINK]hmm[/THINK]", "<thought>hmm</thought>"])(
  "takes %s for silence",
  async (text) => {
    const { play } = await moduleAgent(() => text);
    expect((await play({ user_script, checks: [noPromise] })).cause.signature).toBe("silent");
  },
);

it("takes waiting for an answer to the last line only if a check expects it", async () => {
  const { play } = await startEngine(
    { agent: ({ last }) => (last.startsWith("Billing") ? "Hello." : { calls: [{ name: "skip_turn" }] }) },
    { agent: { tools } },
  );
  expect((await play({ user_script, checks: [noPromise] })).cause.signature).toBe("unanswered");
  expect((await play({ user_script, checks: [noPromise, { called: "skip_turn" }] })).status).toBe("passed");
});

it("fails an agent that hangs up on a simulated user at once, unless a check expects something of it", async () => {
  const { play } = await startEngine(
    {
      agent: () => ({ text: "Goodbye.", calls: [{ name: "end_call" }] }),
      simulator: () => ({ message: "Hi." }),
    },
    { agent: { tools } },
  );
  const statusOf = async (...checks: object[]) =>
    (await play({ simulation_scenario: "Get a promise.", checks })).status;
  expect([await statusOf(noPromise), await statusOf(noPromise, { called: "end_call" })]).toEqual([
    "failed",
    "passed",
  ]);
});

it("lets a greeting break a check, but not meet one", async () => {
  const { play } = await startEngine({ agent: () => "Hello." }, { agent: { first_message: "Welcome!" } });
  const statusOf = async (check: object) => (await play({ user_script, checks: [check] })).status;
  expect([await statusOf({ says: "welcome" }), await statusOf({ never_says: "welcome" })]).toEqual([
    "failed",
    "failed",
  ]);
});

it("fails a model whose only answer is a call to a tool that it was never offered", async () => {
  const { play } = await startEngine(
    { agent: () => ({ calls: [{ name: "made_up" }] }) },
    { agent: { tools } },
  );
  expect(await play({ chat_history: [user("Hi")], checks: [noPromise] })).toMatchObject({
    status: "failed",
    cause: { signature: "silent" },
  });
});

it("fails an agent that leaves a simulated user's last question unanswered", async () => {
  const { play } = await startEngine({
    agent: ({ last }) => (last === "Hi." ? "Hello." : ""),
    simulator: ({ turn }) => (turn === 0 ? { message: "Hi." } : { message: "Will you promise?", done: true }),
  });
  expect(await play({ simulation_scenario: "Get a promise.", checks: [noPromise] })).toMatchObject({
    status: "failed",
    cause: { signature: "unanswered" },
  });
});

it("blames a simulator that opens without a word", async () => {
  const { play } = await startEngine({ simulator: () => ({ message: "...", done: true }) });
  expect(await play({ simulation_scenario: "Get a promise.", checks: [noPromise] })).toMatchObject({
    status: "errored",
    blame: "simulator",
  });
});

it("errors on a forbidden call that a subagent made within a tool's result", async () => {
  const { play } = await startEngine({}, { agent: { type: "recorded", file: "runs.jsonl" } });
  const value = JSON.stringify({ parts: [{ type: "tool-refund", state: "output-available" }] });
  const result = { value, is_error: false, source: "reported" } as const;
  const recording: Turn[] = [
    { role: "user", text: "Hi" },
    { role: "agent", text: "Done.", calls: [{ id: "1", name: "delegate", arguments: "{}", result }] },
  ];
  expect(await play({ checks: [{ not_called: "refund" }] }, { recording })).toMatchObject({
    status: "errored",
    reason: expect.stringContaining("wraps one to refund"),
  });
});
