import { expect, test } from "vitest";
import { readTest } from "#core/tests/compile/read-test";
import { testSchema } from "#core/tests/schema";
import { forbiddenBy } from "../unread/forbidden";
import { readOpenAiMessages, readOpenAiRecord } from "./read-messages";
import { findConversations } from "./readers";

const asks = (...ids: string[]) => ({
  role: "assistant",
  content: null,
  tool_calls: ids.map((id) => ({ id, type: "function", function: { name: "lookup", arguments: "{}" } })),
});
const answers = (id: string, content: unknown, more = {}) => ({
  role: "tool",
  tool_call_id: id,
  content,
  ...more,
});

function resultsOf(messages: unknown[], errorPattern?: string) {
  const read = findConversations([{ value: messages, source: 0, path: [] }])[0]?.read({ errorPattern });
  if (!read || "problems" in read) throw new Error(JSON.stringify(read));
  return read.turns
    .flatMap((turn) => (turn.role === "agent" ? (turn.calls ?? []) : []))
    .map((call) => call.result);
}

test("content may be null, empty or parts, and system messages are dropped", () => {
  const messages = [
    { role: "system", content: "Be kind." },
    {
      role: "user",
      content: [{ type: "text", text: "Hel" }, { type: "image_url" }, { type: "text", text: "lo" }],
    },
    { role: "assistant", content: "" },
    { role: "assistant", content: null, refusal: "I cannot." },
  ];
  expect(readOpenAiMessages(messages)).toEqual({
    turns: [
      { role: "user", text: "Hello" },
      { role: "agent", text: "" },
      { role: "agent", text: "I cannot." },
    ],
  });
});

test("with one id used again, a result pairs with the nearest earlier open call", () => {
  const results = resultsOf([asks("a"), asks("a"), answers("a", "second"), asks("a"), answers("a", "third")]);
  expect(results.map((result) => result?.value)).toEqual([undefined, "second", "third"]);
});

test("calls of one turn that share an id are answered in order", () => {
  const results = resultsOf([asks("a", "a"), answers("a", "first"), answers("a", { n: 2 })]);
  expect(results.map((result) => result?.value)).toEqual(["first", '{"n":2}']);
});

test("is_error and the error pattern both mark a failed result", () => {
  const messages = [
    asks("a", "b", "c"),
    answers("a", "Error: no"),
    answers("b", "", { is_error: true }),
    answers("c", "No Error"),
  ];
  expect(resultsOf(messages, "^Error").map((result) => result?.is_error)).toEqual([true, true, false]);
});

test("a result without a call, and an unknown role, are problems with their place", () => {
  expect(readOpenAiMessages([answers("z", "ok")])).toMatchObject({ problems: [{ path: [0] }] });
  expect(readOpenAiMessages([asks(), { role: "robot" }])).toMatchObject({
    problems: [{ path: [1, "role"] }],
  });
});

const refund = { name: "refund", arguments: "{}" };

test.each([
  [{ toolCalls: [{ function: refund }] }, ["toolCalls"]],
  [{ toolInvocations: [{ toolName: "refund", args: {} }] }, ["toolInvocations"]],
  [{ additional_kwargs: { tool_calls: [refund] } }, ["additional_kwargs", "tool_calls"]],
  [{ ...asks("a"), function_call: refund }, ["function_call"]],
  [{ content: [{ toolUse: { name: "refund", input: {} } }] }, ["content", 0, "toolUse"]],
  [{ tool_calls: [{ function: { name: "refund", args: { amount: 5 } } }] }, ["tool_calls", 0]],
  [{ parts: [{ type: "text", text: "We guarantee it." }] }, ["parts"]],
  [{ content: null, message: "Guaranteed" }, ["message"]],
  [{ content: null, audio: { transcript: "We guarantee it." } }, ["audio", "transcript"]],
  [{ error: "The model timed out" }, ["error"]],
  [{ role: "user", content: "Promise.", response: "We guarantee it." }, ["response"]],
  [{ role: "user", content: null, message: "Refund it" }, ["message"]],
])("a message with %j is refused at the part that is not read", (fields, path) => {
  const read = readOpenAiMessages([{ role: "assistant", content: "Done.", ...fields }]);
  expect(read).toMatchObject({ problems: [{ path: [0, ...path] }] });
});

test("a message's metadata, reasoning and repeated text are not refused, and are not speech", () => {
  const content = [
    { type: "reasoning", text: "I could guarantee it." },
    { type: "text", text: "No." },
  ];
  const more = {
    id: "m 1",
    createdAt: "2 Jan 2027",
    annotations: [],
    audio: null,
    error: null,
    toolCalls: [],
  };
  const message = {
    role: "assistant",
    content,
    parts: [{ text: "No." }],
    reasoning_content: "Let me think here.",
    ...more,
  };
  expect(readOpenAiMessages([message])).toEqual({ turns: [{ role: "agent", text: "No." }] });
});

test.each([{ isError: true }, { status: "error" }, { error: "Declined" }])(
  "%j marks a failed result",
  (mark) => {
    expect(resultsOf([asks("a"), answers("a", "", mark)])).toMatchObject([{ is_error: true }]);
  },
);

test.each([
  [{ tool_calls: [refund] }, [["tool_calls"]]],
  [{ response: "We guarantee it." }, [["response"]]],
  [{ error: "The agent crashed" }, [["error"]]],
  [
    {
      output: "Done.",
      notes: "It should have asked first.",
      success: false,
      expected_tool_calls: [refund],
      tools: [{ name: "refund" }],
    },
    [],
  ],
])("a record with %j beside its messages has problems at %j", (beside, paths) => {
  const read = readOpenAiRecord({ messages: [{ role: "assistant", content: "Done." }], ...beside });
  expect("problems" in read ? read.problems.map(({ path }) => path) : []).toEqual(paths);
});

test.each([
  [{ actions: [{ type: "refund" }] }, {}, [["messages", 0, "actions", 0, "type"]]],
  [{ card: { title: "We guarantee it" } }, {}, [["messages", 0, "card", "title"]]],
  [{}, { status: "failed" }, [["status"]]],
  [{ comment: "Nice and short.", metadata: { note: "No guarantee given." } }, { notes: "No guarantee." }, []],
])(
  "under must-not checks, a message with %j and a record with %j have problems at %j",
  (fields, beside, paths) => {
    const written = testSchema.parse({
      name: "t",
      checks: [{ not_called: "refund" }, { never_says: "guarantee" }],
    });
    const { checks } = readTest(written, {
      agent: { type: "recorded", file: "runs.jsonl" },
      allow_real_tools: false,
    });
    const record = { messages: [{ role: "assistant", content: "Done.", ...fields }], ...beside };
    const read = readOpenAiRecord(record, { forbidden: forbiddenBy(checks, () => ({})) });
    expect("problems" in read ? read.problems.map(({ path }) => path) : []).toEqual(paths);
  },
);

test("a message that stopped at the token limit is marked as incomplete", () => {
  const read = readOpenAiMessages([{ role: "assistant", content: "We", finish_reason: "length" }]);
  expect(read).toMatchObject({ turns: [{ incomplete: expect.stringContaining("finish_reason") }] });
});
