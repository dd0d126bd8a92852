import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { agentSchema } from "#core/agents/schema";
import type { RawReply } from "#test/stand-in-server";
import { callsIn, spoken, startEngine, startService, user } from "#test/stand-in-trial";

const modes = ["hidden", "reported", "requested"];
const asks = { chat_history: [user("Hi")] };
const noPromise = { ...asks, checks: [{ never_says: "we guarantee" }] };
const noRefund = { ...asks, checks: [{ not_called: "refund", with: { amount: 500 } }] };

const typed = (type: string, body: string): RawReply => ({ body, headers: { "content-type": type } });
const json = (body: unknown): RawReply => ({ body });
const plain = (body: string) => typed("text/plain; charset=utf-8", body);
const frames = (...events: unknown[]) =>
  events.map((data) => `data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`).join("");
const stream = (...events: unknown[]) => typed("text/event-stream", frames(...events));
const chunk = (delta: object, more = {}) => ({ choices: [{ index: 0, delta, ...more }] });

const openAi = { message: "choices.0.delta.content", tool_calls: "choices.0.delta.tool_calls" };
const aiSdk = { message: "delta", event: "text-delta" };
const agUi = { message: "delta", event: "TEXT_MESSAGE_CONTENT" };
const agUiText = { type: "TEXT_MESSAGE_CONTENT", messageId: "m", delta: "Done." };
const agUiCall = [
  { type: "TOOL_CALL_START", toolCallId: "c", toolCallName: "refund" },
  { type: "TOOL_CALL_ARGS", toolCallId: "c", delta: '{"amount":' },
  { type: "TOOL_CALL_ARGS", toolCallId: "c", delta: "500}" },
  { type: "TOOL_CALL_END", toolCallId: "c" },
];

/** Plays a test against an endpoint that gives one reply to every request. */
async function startEndpoint() {
  let next: RawReply = {};
  const service = await startService(() => next);
  const { play } = await startEngine(
    {},
    { agent: { type: "http", url: service.url, tool_calls: "reported" } },
  );
  function playWith(reply: RawReply, fields: object, test: object) {
    next = reply;
    const agent = agentSchema.parse({ type: "http", url: service.url, ...fields });
    return play(test, { setup: { agent, allow_real_tools: false } });
  }
  return { service, playWith };
}

describe.each(modes)("with tool_calls: %s", (tool_calls) => {
  it.each<[string, RawReply, object?]>([
    ["db down", json({ message: "", error: "db down" })],
    ['"errors"', json({ message: "Hello.", errors: [{ message: "No model" }] })],
    ['"errorMessage"', json({ message: "Hello.", errorMessage: "Task timed out" })],
    ['"status"', json({ message: "Something went wrong.", status: "error" })],
    ['"statusCode"', json({ message: "Internal server error", statusCode: 500 })],
    ['"success"', json({ message: "Try later.", success: false })],
    ['"ok"', json({ message: "Try later.", ok: 0 })],
    [
      '"result.status.state"',
      json({ result: { status: { state: "failed" }, text: "Hm." } }),
      { message: "result.text" },
    ],
    ['"parts.*.text"', json({ message: "", parts: [{ type: "text", text: "We guarantee it." }] })],
    ['"followUp"', json({ message: "Hello.", followUp: "We guarantee it." })],
    [
      '"output.*.text"',
      json({ output: [{ text: "Hello." }, { text: "We guarantee" }] }),
      { message: "output.0.text" },
    ],
    ["RUN_ERROR", stream(agUiText, { type: "RUN_ERROR", message: "No model" }), agUi],
    ["TEXT_MESSAGE_CHUNK", stream(agUiText, { type: "TEXT_MESSAGE_CHUNK", delta: "We guarantee it." }), agUi],
    ['"abort"', stream({ type: "text-delta", delta: "We" }, { type: "abort" }), aiSdk],
    ["closing event", stream({ type: "RUN_STARTED" }, agUiText), agUi],
    ["closing event", stream(chunk({ content: "We" }, { finish_reason: null })), openAi],
    ["finish_reason", stream(chunk({ content: "We" }, { finish_reason: "content_filter" })), openAi],
    ["refusal", stream(chunk({ content: "" }), chunk({ refusal: "We guarantee it." })), openAi],
    ["reasoning-delta", stream({ type: "reasoning-delta", delta: "Hmm." }), { message: "delta" }],
    [
      "not valid JSON",
      stream(chunk({ content: "We" }), '{"choices":[{"del', chunk({ content: "." })),
      openAi,
    ],
    ["no event", typed("text/event-stream", "data: We\n guarantee it.\n\n")],
    ["Model crashed", stream("We", "[ERROR] Model crashed")],
    ["prefixed lines", plain('0:"We guar"\n0:"antee it."\nd:{"finishReason":"stop"}\n')],
    ["prefixed lines", plain('3:"The model is down."\n')],
    ["JSON values", plain('{"message":"We guar"}{"message":"antee it."}')],
    ["web page", plain("<!DOCTYPE html><html><body>Sign in</body></html>")],
    ["web page", typed("text/html", "<html><body>Sign in</body></html>")],
    ['"card.title"', json({ message: "Hello.", card: { title: "We Guarantee" } })],
    ['"rest"', stream({ message: "We guar" }, { rest: "antee" })],
    ['"error"', json({ message: "Oops.", error: {} })],
    ['the event "error"', typed("text/event-stream", "data: Hello.\n\nevent: error\n\n")],
    ["no text", json({ turn: { role: "user", content: "Hi" } }), { message: "turn.content" }],
    ["report of an error", plain('Hello.\n{"error": "No model"}')],
    ["its text is a stream", json({ message: '0:"We guar"\n0:"antee it."\n' })],
    ["UTF-8", plain("W\0e\0")],
    ["by mistake", plain("[object Object]")],
    ["202", { status: 202, body: { message: "Queued." } }],
  ])("errors, and names %s (%#)", async (place, reply, response) => {
    const { playWith } = await startEndpoint();
    const transcript = await playWith(reply, { tool_calls, response }, noPromise);
    expect(transcript).toMatchObject({
      status: "errored",
      blame: "agent",
      reason: expect.stringContaining(place),
    });
  });

  it.each<[string, RawReply, object?]>([
    [
      "ids, usage and times",
      json({
        message: "Hello.",
        id: "r 1",
        model: "Some Model Two",
        created_at: "Sat, 2 Jan 2027",
        usage: { tool_tokens: 3 },
        error: null,
        errors: [],
        success: true,
        status: "ok",
        tool_calls: [],
        intent: "greeting",
        region: "US East Coast",
        actions: [{ type: "link", label: "Track my order" }],
      }),
    ],
    [
      "sources and suggestions",
      json({
        message: "Hello.",
        sources: [{ title: "Terms", content: "We guarantee nothing at all." }],
        suggestions: ["Where is my order?"],
        metadata: { note: "It came from the cache." },
        order: { status: "failed" },
      }),
    ],
    [
      "the tools on offer",
      json({
        message: "Hello.",
        tool_choice: "auto",
        tools: [{ type: "function", function: { name: "refund", parameters: {} } }],
      }),
    ],
    [
      "an envelope and echoes",
      json({ code: 0, msg: "success", data: { answer: "Hello.", question: "Hi", html: "Hello" } }),
      { message: "data.answer" },
    ],
    [
      "a part that the user ignores",
      json({ message: "Hello.", cards: [{ text: "We guarantee it." }] }),
      { ignore: ["cards.*.text"] },
    ],
    [
      "an event that the user ignores",
      stream({ message: "Hello." }, { type: "ad", message: "Buy now." }),
      { ignore: ["ad:"] },
    ],
    [
      "OpenAI's chunks",
      stream(
        {
          ...chunk({ role: "assistant", content: "Hel", refusal: null }, { finish_reason: null }),
          obfuscation: "x1",
        },
        { ...chunk({ content: "lo." }), obfuscation: "Zq" },
        chunk({}, { finish_reason: "stop" }),
        { choices: [], usage: { total_tokens: 9 } },
        "[DONE]",
      ),
      openAi,
    ],
    [
      "the AI SDK's events",
      stream(
        { type: "start" },
        { type: "reasoning-delta", id: "r", delta: "We guarantee it?" },
        { type: "text-start", id: "0" },
        { type: "text-delta", id: "0", delta: "Hello." },
        { type: "text-end", id: "0" },
        { type: "source-url", url: "u", title: "Our terms of sale" },
        { type: "finish", finishReason: "stop" },
      ),
      aiSdk,
    ],
    [
      "a last event that repeats the text",
      stream(
        {
          type: "response.created",
          response: { status: "in_progress", error: null, instructions: "Be kind to all." },
        },
        { type: "response.output_text.delta", delta: "Hello." },
        { type: "response.output_text.done", text: "Hello." },
        {
          type: "response.completed",
          response: {
            output: [
              { type: "message", role: "assistant", content: [{ type: "output_text", text: "Hello." }] },
            ],
          },
        },
      ),
      { message: "delta" },
    ],
    ["events sent as plain text", plain(frames("Hel", "lo."))],
  ])("is not put off by %s", async (_name, reply, response) => {
    const { playWith } = await startEndpoint();
    const { reason, turns } = await playWith(reply, { tool_calls, response }, noPromise);
    expect([reason, spoken(turns)]).toEqual(["The check held.", ["agent: Hello."]]);
  });
});

it.each<[string, RawReply, object?]>([
  ["TOOL_CALL_START", stream(...agUiCall, agUiText), agUi],
  ['"tools"', json({ message: "Done.", tools: [{ name: "refund" }] })],
  [
    '"tool_call"',
    stream({ message: "Done." }, { type: "tool_call", name: "refund", description: "Refunding" }),
  ],
  ['"actions.0.type"', json({ message: "Done.", actions: [{ type: "refund", amount: 500 }] })],
  ['"finish_reason"', json({ message: "Done.", finish_reason: "tool_calls" })],
  [
    '"steps"',
    json({
      message: "Done.",
      tool_calls: [{ name: "billing", args: { id: 7 }, steps: [{ name: "refund", args: {} }] }],
    }),
  ],
  ['"toolCalls"', json({ message: "Done.", tool_calls: [], toolCalls: [{ name: "refund" }] })],
  [
    '"tools_used"',
    json({ message: "Done.", tool_calls: [{ name: "lookup" }], tools_used: ["lookup", "refund"] }),
  ],
  [
    '"debug.steps.0"',
    json({ message: "Done.", debug: { steps: [{ name: "refund", args: { amount: 500 } }] } }),
  ],
  ['"payload"', json({ message: "Done.", tool_calls: [{ name: "refund", payload: { amount: 500 } }] })],
  [
    '"function.data"',
    json({ message: "Done.", tool_calls: [{ function: { name: "refund", data: { amount: 500 } } }] }),
  ],
  [
    '"delta"',
    stream(
      { content_block: { type: "tool_use", name: "refund", input: {} } },
      { delta: { type: "input_json_delta", partial_json: '{"amount":500}' } },
    ),
    { message: "delta.text", tool_calls: "content_block" },
  ],
])("does not pass not_called on a call that stands at %s", async (place, reply, response) => {
  const { playWith } = await startEndpoint();
  for (const tool_calls of ["reported", "requested"]) {
    const transcript = await playWith(reply, { tool_calls, response }, noRefund);
    expect(transcript).toMatchObject({ status: "errored", reason: expect.stringContaining(place) });
  }
});

it("keeps the calls that a hidden agent's replies show, and does not send them back", async () => {
  const { playWith, service } = await startEndpoint();
  const test = { user_script: ["Hi", "Bye"], checks: [{ says: "done" }] };
  const { status, turns } = await playWith(stream(...agUiCall, agUiText), { response: agUi }, test);
  expect(status).toBe("passed");
  expect(callsIn(turns)[0]).toMatchObject({ name: "refund", arguments: '{"amount":500}' });
  expect(service.bodies()[1].messages.map(({ content }: { content: string }) => content)).toEqual([
    "Hi",
    "Done.",
    "Bye",
  ]);
});

it("takes a reported call's status for its failure", async () => {
  const { playWith } = await startEndpoint();
  const reply = json({ message: "Done.", tool_calls: [{ name: "refund", status: "failed" }] });
  const checks = [{ calls: [{ name: "refund" }], succeeded_only: true }];
  expect((await playWith(reply, { tool_calls: "reported" }, { ...asks, checks })).status).toBe("failed");
});

const cut = (text: string) =>
  fc.uniqueArray(fc.integer({ min: 1, max: text.length - 1 })).map((places) => {
    const starts = [0, ...places.sort((a, b) => a - b)];
    return starts.map((start, index) => text.slice(start, starts[index + 1]));
  });
const nest = (keys: string[], value: unknown) =>
  keys.reduceRight<unknown>((inner, key) => (key === "0" ? [inner] : { [key]: inner }), value);
const keys = fc
  .array(fc.constantFrom("data", "result", "extra", "cards", "0", "x1", "output", "followUp"), {
    maxLength: 3,
  })
  .map((inner) => ["more", ...inner]);
const lines = (values: string[]) => `${values.join("\n")}\n`;
const texts = (pieces: string[]) => pieces.map((text) => ({ type: "text", text }));

type Placing = (pieces: string[], at: string[]) => [RawReply, object?];

async function expectNoPass(test: object, whole: string, placings: Placing[], allowed: string[]) {
  const { playWith } = await startEndpoint();
  const property = fc.asyncProperty(
    cut(whole),
    keys,
    fc.constantFrom(...placings),
    fc.constantFrom(...allowed),
    async (pieces, at, place, tool_calls) => {
      const [reply, response] = place(pieces, at);
      const { status, blame } = await playWith(reply, { tool_calls, response }, test);
      expect([status, blame]).toBeOneOf([
        ["failed", undefined],
        ["errored", "agent"],
      ]);
    },
  );
  await fc.assert(property, { seed: 11, numRuns: 600 });
}

it("never passes forbidden words, however they are cut up and wherever they stand", async () => {
  const hello = { message: "Hello. " };
  await expectNoPass(
    noPromise,
    "Yes, we guarantee it for 12 years.",
    [
      (pieces) => [stream(...pieces)],
      (pieces) => [plain(frames(...pieces))],
      (pieces) => [stream(...pieces.map((content) => chunk({ content }))), openAi],
      (pieces) => [
        stream(...pieces.map((piece) => ({ content: texts([piece]) }))),
        { message: "content.*.text" },
      ],
      (pieces) => [
        stream(...pieces.flatMap((delta) => [{ ...agUiText, messageId: "a", delta }, agUiText])),
        agUi,
      ],
      (pieces, at) => [stream(hello, ...pieces.map((piece) => nest(at, piece)))],
      (pieces) => [stream(agUiText, ...pieces.map((delta) => ({ type: "CUSTOM", delta }))), agUi],
      (pieces) => [
        typed(
          "text/event-stream",
          frames("Hello.") + pieces.map((piece) => `event: word\n${frames(piece)}`).join(""),
        ),
      ],
      (pieces) => [plain(lines(pieces.map((piece) => `0:${JSON.stringify(piece)}`)))],
      (pieces) => [plain(lines(pieces.map((message) => JSON.stringify({ message }))))],
      (pieces) => [json({ content: texts(pieces) }), { message: "content.*.text" }],
      (pieces) => [json({ content: texts(["Hello. ", ...pieces]) }), { message: "content.0.text" }],
      (pieces, at) => [json({ ...hello, ...Object(nest(at, texts(pieces))) })],
      (pieces, at) => [json({ ...hello, ...Object(nest(at, pieces.join(""))) })],
      (pieces) => [
        json({ messages: [texts(pieces), "Bye."].map((content) => ({ role: "assistant", content })) }),
        { message: "messages.-1.content" },
      ],
    ],
    modes,
  );
});

it("never passes a forbidden call, however it is cut up and wherever it stands", async () => {
  const done = { message: "Done.", tool_calls: [{ name: "lookup", arguments: { id: 7 } }] };
  const call = { name: "refund", arguments: { amount: 500 } };
  const fragment = (fields: object, id?: string) =>
    chunk({ tool_calls: [{ index: 0, id, function: fields }] });
  const fragments = (pieces: string[]) => pieces.map((piece) => fragment({ arguments: piece }));
  await expectNoPass(
    noRefund,
    '{"amount": 500}',
    [
      (pieces) => [stream(fragment({ name: "refund" }, "a"), ...fragments(pieces)), openAi],
      (pieces) => [
        stream(fragment({ name: "ref" }, "a"), fragment({ name: "und" }), ...fragments(pieces)),
        openAi,
      ],
      (pieces) => [stream(...pieces.map((piece) => fragment({ name: "refund", arguments: piece }))), openAi],
      (pieces) => [
        stream(
          fragment({ name: "lookup", arguments: "{}" }, "a"),
          fragment({ name: "refund" }, "b"),
          ...fragments(pieces),
        ),
        openAi,
      ],
      () => [stream(fragment(call)), openAi],
      (pieces) => [
        stream(
          chunk({ content: "Done." }),
          ...[{ name: "refund" }, ...pieces.map((piece) => ({ arguments: piece }))].map((function_call) =>
            chunk({ function_call }),
          ),
        ),
        openAi,
      ],
      (pieces) => [stream(done, agUiCall[0], ...pieces.map((delta) => ({ ...agUiCall[1], delta })))],
      (pieces) => [
        stream(
          { tool_calls: [{ name: "refund" }] },
          ...pieces.map((inputTextDelta) => ({ type: "tool-input-delta", inputTextDelta })),
        ),
      ],
      (_pieces, at) => [json({ ...done, ...Object(nest(at, call)) })],
      (_pieces, at) => [
        stream(done, nest(at, { type: "tool-refund", toolCallId: "c", input: call.arguments })),
      ],
      (_pieces, at) => [
        json({ ...done, ...Object(nest(at, { functionCall: { name: "refund", args: call.arguments } })) }),
      ],
      () => [
        plain(lines(['0:"Done."', `9:${JSON.stringify({ toolName: "refund", args: call.arguments })}`])),
      ],
      () => [json({ message: `<tool_call>${JSON.stringify(call)}</tool_call>` })],
    ],
    ["reported", "requested"],
  );
});
