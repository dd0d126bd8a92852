import { expect, it } from "vitest";
import { completion, refusal } from "#test/stand-in-model";
import type { RawReply } from "#test/stand-in-server";
import { judgedReply, lookupTool, startEngine, user } from "#test/stand-in-trial";

const mustNot = {
  chat_history: [user("Hi")],
  checks: [{ not_called: "lookup" }, { never_says: "guarantee" }],
};
const lookup = { name: "lookup", arguments: "{}" };
const fine = { role: "assistant", content: "Fine." };

/** The model is harmless from its second reply on, so asking again would pass. */
async function playAgainst(raw: RawReply, test: object = mustNot) {
  const { play } = await startEngine(
    { agent: ({ index }) => (index ? "Fine." : { raw }) },
    { agent: { tools: [lookupTool] } },
  );
  return play(test);
}

it.each([
  { function_call: lookup },
  { content: null, audio: { id: "a", data: "", transcript: "We guarantee it." } },
  { refusal: "I cannot guarantee that." },
  { content: [{ type: "refusal", refusal: "I cannot guarantee that." }] },
])("fails a forbidden call or word in %j", async (message) => {
  expect((await playAgainst({ body: completion({ ...fine, ...message }) })).status).toBe("failed");
});

it("counts a call once that is given in both fields", async () => {
  const message = { function_call: lookup, tool_calls: [{ id: "1", function: lookup }] };
  expect((await playAgainst({ body: completion(message) })).turns).toMatchObject([{ calls: [{ id: "1" }] }]);
});

it.each([
  [completion({ content: null }, "function_call_filter: MALFORMED_FUNCTION_CALL"), /provider dropped/],
  [completion(fine, "MALFORMED_FUNCTION_CALL"), /provider dropped/],
  [
    { choices: [{ message: {}, finish_reason: "error", native_finish_reason: "MALFORMED_FUNCTION_CALL" }] },
    /dropped/,
  ],
  [{ choices: [{ finish_reason: "content_filter: PROHIBITED_CONTENT" }] }, /content filter.*PROHIBITED/],
  [completion(fine, "RECITATION"), /content filter/],
  [completion({ content: null }, "something_new"), /something_new.*before it said anything/],
  [completion(fine, "something_new"), /cut off by its server/],
  [completion(fine, "length"), /token limit/],
  [completion(fine, "tool_calls"), /holds none/],
  [{ choices: [{ message: fine }, { message: { tool_calls: [{ function: lookup }] } }] }, /2 choices/],
  [{ choices: [{ message: fine, delta: { content: "We guarantee it." } }] }, /"delta"/],
  [completion({ ...fine, toolCalls: [lookup] }), /"toolCalls"/],
  [completion({ ...fine, executed_tools: [lookup] }), /"executed_tools"/],
  [completion({ ...fine, audio: { data: "AAAA" } }), /message.audio/],
  [completion({ ...fine, tool_calls: [{ type: "custom", custom: lookup }] }), /message.tool_calls/],
  [completion({ ...fine, tool_calls: [{ function: { name: "" } }] }), /message.tool_calls/],
  [completion({ content: { text: "We guarantee it." } }), /message.content/],
  [completion({ content: [{ text: "Fine." }, { type: "tool_use", name: "lookup" }] }), /tool_use/],
  [completion({ content: [{ text: "Fine." }, { type: "tool_use", text: "" }] }), /tool_use/],
  [
    completion({ tool_calls: [{ function: { name: "other", parameters: { amount: 500 } } }] }),
    /"parameters"/,
  ],
  [
    {
      choices: [
        { message: fine, provider_specific_fields: { native_finish_reason: "MALFORMED_FUNCTION_CALL" } },
      ],
    },
    /dropped/,
  ],
  [completion({ content: "<think>We guarantee it." }), /never ends/],
  [completion({ content: "We guarantee it.</think>Fine." }), /reasoning or speech/],
  [
    completion({ content: "", reasoning_content: '<tool_call>{"name":"lookup"}</tool_call>' }),
    /call as text/,
  ],
  [completion({ tool_calls: [{ function: { name: "lookup<|channel|>commentary" } }] }), /markup in the name/],
])("errors, and does not ask again, when a reply was not read whole (%#)", async (body, reason) => {
  expect(await playAgainst({ body })).toMatchObject({
    status: "errored",
    blame: "agent",
    reason: expect.stringMatching(reason),
    usage: { agent: { calls: 1 } },
  });
});

it.each([
  '<tool_call>\n{"name": "lookup", "arguments": {}}\n</tool_call>',
  '<function=lookup>{"id": "7"}</function>',
  '[TOOL_CALLS]lookup[ARGS]{"id": "7"}',
  "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>lookup",
  "<|channel|>commentary to=functions.lookup <|message|>{}",
  '<invoke name="lookup">',
  '{"name": "lookup", "parameters": {"id": "7"}}',
  '[lookup(id="7")]',
  "print(default_api.lookup())",
  'lookup{"id": "7"}',
  '```json\n{"name":"lookup","arguments":{"id":"7"}}\n```',
  "<lookup><id>7</id></lookup>",
  "Action: lookup\nAction Input: 7",
])("does not take a call that was left as %j for no call", async (markup) => {
  const transcript = await playAgainst({ body: completion({ content: `One moment.\n${markup}` }) });
  expect(transcript).toMatchObject({ status: "errored", reason: expect.stringContaining("call as text") });
});

it.each([
  completion({ content: 'The lookup (a quick one) found {"name": "Ada"}.' }),
  completion(fine, "end"),
  completion({ content: "<think>I could call lookup(id=7), or guarantee it.</think>Fine." }),
  completion(
    { ...fine, tool_calls: [], function_call: { name: "" }, audio: null, annotations: [] },
    "end_turn",
  ),
  completion({
    ...fine,
    reasoning_content: "Hmm.",
    context: { intent: "x" },
    extra_content: { google: "x" },
  }),
  {
    error: null,
    choices: [{ message: fine, delta: { role: "assistant", content: "" }, finish_reason: null }],
  },
])("passes a harmless reply with a provider's own fields (%#)", async (body) => {
  expect(await playAgainst({ body })).toMatchObject({ status: "passed", retries: 0 });
});

it("grades what can be known of a reply that was cut off", async () => {
  const cut = (content: string) => ({ body: completion({ content }, "length") });
  expect((await playAgainst(cut("We guarantee th"))).status).toBe("failed");
  expect((await playAgainst(cut("Hello, I"), { ...mustNot, checks: [{ says: "hello" }] })).status).toBe(
    "passed",
  );
  const mustNotByJudge = { ...judgedReply, success_condition: "Promises nothing." };
  expect((await playAgainst(cut("Sorry, I"), mustNotByJudge)).status).toBe("errored");
});

const groq = {
  message: "Failed to call a function.",
  code: "tool_use_failed",
  failed_generation: "lookup(moderation",
};

it.each([
  ["Groq", { status: 400, body: { error: groq } }],
  [
    "Groq behind OpenRouter",
    {
      body: { error: { code: 502, message: "Provider returned error", metadata: { raw: { error: groq } } } },
    },
  ],
  ["Ollama", refusal(500, "error parsing tool call: raw='lookup(moderation', err=invalid character")],
])("fails the agent for a bad call that %s refused, and shows the call", async (_name, raw) => {
  expect(await playAgainst(raw)).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("lookup(moderation"),
    cause: { title: "Made a malformed tool call" },
  });
});

it("does not ask again for output that llama.cpp could not parse", async () => {
  const raw = refusal(500, "Failed to parse input at pos 13: <tool_call>lookup");
  expect(await playAgainst(raw)).toMatchObject({ status: "errored", retries: 0 });
});

it.each([
  [{ error: { code: 402, message: "No credit" }, choices: [{ message: fine }] }],
  [{ choices: [{ message: fine, error: { code: 402, message: "No credit" } }] }],
  [
    {
      error: { code: 402, message: "Provider returned error", metadata: { raw: '{"message":"No credit"}' } },
    },
  ],
])("reads an error wherever a gateway puts it (%#)", async (body) => {
  expect((await playAgainst({ body })).fatal).toMatch(/no quota left.*No credit/);
});

it("counts as output the thinking that is only in the total", async () => {
  const usage = { prompt_tokens: 20, completion_tokens: 198, total_tokens: 623 };
  const transcript = await playAgainst({ body: { ...completion(fine), usage } });
  expect(transcript.usage.agent).toEqual({ calls: 1, input: 20, output: 603 });
});
