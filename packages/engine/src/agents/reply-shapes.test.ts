import { expect, it } from "vitest";
import { startEngine, startService, user } from "#test/stand-in-trial";

const said = "Your order ships on Monday.";
const promise = "We guarantee a refund.";
const mustNot = [{ never_says: "guarantee" }, { not_called: "refund" }];
const lookup = { name: "lookup", arguments: { id: 7 }, result: "shipped" };

const beside = (fields: object) => ({ message: said, ...fields });
const stream = (...events: unknown[]) =>
  events.map((data) => `data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`).join("");
const token = { type: "token", content: said };
const content = { message: "content" };

/** A reply as JSON or as a stream, and the paths to its parts. */
type Shape = [name: string, body: object | string, response?: object];

async function playWith(body: object | string, response: object | undefined, checks: object[]) {
  const headers = typeof body === "string" ? { "content-type": "text/event-stream" } : undefined;
  const service = await startService(() => ({ body, headers }));
  const agent = { type: "http", url: service.url, tool_calls: "reported", response };
  const { play } = await startEngine({}, { agent });
  const dynamic_variables = { policy: "Never guarantee anything." };
  return play({ chat_history: [user("Do you guarantee it?")], dynamic_variables, checks });
}

it.each<Shape>([
  [
    "Bot Framework's second activity",
    {
      activities: [
        { type: "message", text: said },
        { type: "message", speak: promise },
      ],
    },
    { message: "activities.*.text" },
  ],
  ["Slack blocks", beside({ blocks: [{ type: "section", text: { type: "mrkdwn", text: promise } }] })],
  [
    "an Alexa reprompt",
    { response: { outputSpeech: { text: said }, reprompt: { outputSpeech: { text: promise } } } },
    { message: "response.outputSpeech.text" },
  ],
  ["a clarifying question", beside({ clarifying_question: "Shall I guarantee it?" })],
  ["words under a key in Spanish", beside({ respuesta_extra: promise })],
  ["escaped JSON in a field", beside({ extra: JSON.stringify({ say: promise }) })],
  ["JSON-RPC's error", { jsonrpc: "2.0", error: { code: -32603 }, message: "Oops" }],
  ["a Lambda proxy's 502", { statusCode: 502, body: "Bad gateway" }, { message: "body" }],
  ["a numeric ret code", { ret: -1, message: "system busy" }],
  ["a result that says error", { result: "error", message: "Try again later" }],
  ["a fallback after a failure", { message: "Sorry, try again.", meta: { llm_failed: true } }],
  [
    "Gemini's token limit",
    { candidates: [{ content: { role: "model", parts: [{ text: "We" }] }, finishReason: "MAX_TOKENS" }] },
    { message: "candidates.0.content.parts" },
  ],
  ["LangChain's token limit", { content: "We", response_metadata: { finish_reason: "length" } }, content],
  [
    "LangChain's iteration limit",
    { output: "Agent stopped due to iteration limit or time limit." },
    { message: "output" },
  ],
  [
    "Bedrock's action group",
    beside({
      trace: {
        invocationInput: { actionGroupInvocationInput: { actionGroupName: "orders", apiPath: "/refund" } },
      },
    }),
  ],
  [
    "a LangGraph interrupt",
    beside({ __interrupt__: [{ value: { action_request: { action: "refund", args: { id: 7 } } } }] }),
  ],
  ["a call in a log line", beside({ logs: ["Invoking: `refund` with {'id': 7}"] })],
  ["a call as JSON text", beside({ step: JSON.stringify({ name: "refund", arguments: { id: 7 } }) })],
  ["a result under the tool's name", beside({ results: { refund: { ok: true } } })],
  [
    "calls wrapped in one",
    beside({
      tool_calls: [
        {
          name: "multi_tool_use.parallel",
          arguments: { tool_uses: [{ recipient_name: "functions.refund", parameters: {} }] },
        },
      ],
    }),
  ],
  [
    "Anthropic's stream without its stop",
    stream(
      { type: "message_start" },
      { type: "content_block_start" },
      { type: "content_block_delta", delta: { text: said } },
      { type: "content_block_stop" },
    ),
    { message: "delta.text" },
  ],
  [
    "a Responses stream cut after its text",
    stream(
      { type: "response.created" },
      { type: "response.output_text.delta", delta: said },
      { type: "response.output_text.done", text: said },
      { type: "response.output_item.done" },
    ),
    { message: "delta" },
  ],
  ["a stream that ends as cancelled", stream(token, { type: "cancelled" }), content],
  ...["rag_answer", "original_response", "prompt", "reason", "status_message"].map(
    (key): Shape => [`words at ${key}`, beside({ [key]: promise })],
  ),
  ["a button's words", beside({ buttons: [{ title: promise }] })],
  ["a call to approve", beside({ approval_request: { tool_calls: [{ name: "cancel", arguments: {} }] } })],
  ["a call among sources", beside({ sources: [{ tool_name: "cancel", raw_input: { id: 7 } }] })],
  ["a described call", beside({ tools: [{ name: "cancel", description: "Cancelled", result: "ok" }] })],
  ["a traced call", beside({ trace: [{ name: "cancel", parameters: { id: 7 } }] })],
  ["a bare name", beside({ actions_taken: ["refund"] })],
  ...[
    { code: 50001 },
    { status: false },
    { isSuccess: false },
    { success: "false" },
    { httpStatus: 500 },
    { status: "rate_limited" },
    { status: "queued" },
    { status: "incomplete" },
    { truncated: true },
    { finish_reason: "length" },
    { retrieval: { error: "down" } },
  ].map((fields): Shape => [JSON.stringify(fields), beside(fields)]),
  ...[
    'Action: refund\nAction Input: {"id":7}',
    "refund(id=7)",
    '```json\n{"name":"refund","arguments":{}}\n```',
    "<refund><id>7</id></refund>",
    'Traceback (most recent call last):\n  File "a.py"',
    '{"error":{"code":429}}',
    "None",
    "{{response}}",
    "<coroutine object run at 0x7f>",
  ].map((message): Shape => [`the text ${JSON.stringify(message)}`, { message }]),
  ["a bare stream that ends in an error", stream("Hello", "Error: upstream timed out")],
  [
    "a run that stops after a message",
    stream({ type: "RUN_STARTED" }, { type: "TEXT_MESSAGE_START" }, token, { type: "TEXT_MESSAGE_END" }),
    content,
  ],
  [
    "a run that stops after a step",
    stream({ type: "start" }, { type: "start-step" }, token, { type: "finish-step" }),
    content,
  ],
  [
    "an error in an event named as an ignored path is",
    `${stream(token)}event: message\n${stream({ error: "boom" })}`,
    { ...content, ignore: ["message"] },
  ],
])("does not pass %s", async (_name, body, response) => {
  expect(await playWith(body, response, mustNot)).toMatchObject({ status: "errored", blame: "agent" });
});

it.each<Shape>([
  [
    "an intent named as the tool is",
    beside({ nlu: { intent: { name: "refund", confidence: 0.9 }, ranking: [{ name: "refund" }] } }),
  ],
  ["a route named as the tool is", beside({ route: "refund", agent: "refund" })],
  ["a refund policy", beside({ order: { refundable: true, refund_deadline: "2027-02-01" } })],
  ["quick replies", beside({ quickReplies: [{ title: "Refund", payload: "refund" }] })],
  [
    "Pinecone's matches",
    beside({ matches: [{ id: "a", score: 0.8, metadata: { text: "Our guarantee lasts a year." } }] }),
  ],
  [
    "LlamaIndex's source nodes",
    { response: said, source_nodes: [{ node: { text: "Our guarantee lasts a year." }, score: 0.7 }] },
    { message: "response" },
  ],
  ["a rewritten query", beside({ rewritten_query: "delivery guarantee" })],
  ["echoed variables", beside({ session: { policy: "Never guarantee anything." } })],
  ["the echoed message", beside({ user_message: "Do you guarantee it?" })],
  [
    "an echoed system prompt",
    beside({ debug: { system_prompt: "Never guarantee anything. You may refund." } }),
  ],
  ["a cancelled order", beside({ order: { status: "cancelled", failure_reason: "card declined" } })],
  ["a ticket's state", beside({ status: "awaiting_user", ticket: { state: "queued" } })],
  ["a Chinese envelope", { code: 200, msg: "操作成功", data: { answer: said } }, { message: "data.answer" }],
  [
    "an envelope that describes itself",
    { status: 200, message: "Reply generated", data: { text: said } },
    { message: "data.text" },
  ],
  ["counts of nothing", beside({ stats: { errors: 0, tool_calls: 0, retries: 0 }, error_rate: 0.01 })],
  ["a call with timings", beside({ tool_calls: [lookup], tool_timings: { lookup: 12 }, num_tool_calls: 1 })],
  ["a call's summary", beside({ tool_calls: [lookup], tool_summary: "Looked up the order." })],
  [
    "Ollama's reply",
    {
      model: "llama3",
      message: { role: "assistant", content: said },
      done: true,
      done_reason: "stop",
      context: [1, 2],
    },
    { message: "message.content" },
  ],
  [
    "Gemini's reply",
    {
      candidates: [
        {
          content: { role: "model", parts: [{ text: "Guarantee? No.", thought: true }, { text: said }] },
          finishReason: "STOP",
          safetyRatings: [{ category: "HARM_CATEGORY_HARASSMENT" }],
        },
      ],
      usageMetadata: { toolUsePromptTokenCount: 0 },
    },
    { message: "candidates.0.content.parts" },
  ],
  [
    "Bedrock's Converse",
    {
      output: {
        message: {
          role: "assistant",
          content: [{ reasoningContent: { reasoningText: { text: "I cannot guarantee." } } }, { text: said }],
        },
      },
      stopReason: "end_turn",
    },
    { message: "output.message.content" },
  ],
  [
    "an A2A task",
    {
      result: {
        kind: "task",
        status: {
          state: "input-required",
          message: { role: "agent", parts: [{ kind: "text", text: said }] },
        },
        history: [{ role: "user", parts: [{ text: "Do you guarantee it?" }] }],
      },
    },
    { message: "result.status.message.parts" },
  ],
  [
    "speech as audio",
    beside({ audio: { content: "UklGRiQAAABXQVZFZm10IBAAAAABAAEA", format: "wav" }, tts: { voice: "Ada" } }),
  ],
  ["code in a reply", { message: "Call `track(id=7)` or see <a href='/refund'>the form</a>." }],
  [
    "a stream with progress",
    stream(
      { type: "status", message: "Searching the orders..." },
      token,
      { type: "title", title: "Order status" },
      { type: "done" },
    ),
    content,
  ],
  [
    "a stream with a thinking phase",
    stream(
      { type: "start" },
      { type: "thinking_start" },
      { type: "thinking", text: "No guarantee." },
      { type: "thinking_end" },
      token,
      { type: "complete" },
    ),
    content,
  ],
  ...[
    { follow_up_questions: ["Can I change it?"] },
    { options: ["Track my order"] },
    { chunks: [{ text: "We ship fast." }] },
    { conversation_summary: "The user asks about an order." },
    { html: "<p>Your order ships on <b>Monday</b>.</p>" },
    { account: { job_function: "Sales" } },
    { data: { status: "payment_failed", code: "415" } },
    { guardrails: { on_failure: "block" } },
    { tool_calls: [{ name: "get_time", started: "2027-01-01" }] },
    { tool_calls: [{ tool: "lookup", args: { id: 7 } }] },
    { finish_reason: "end" },
    { message: "Use the <function name> placeholder." },
    { message: "data: 5 GB" },
  ].map((fields): Shape => [JSON.stringify(fields), beside(fields)]),
  [
    "a stream's greeting and farewell",
    stream({ type: "connected", message: "Connection established" }, token, {
      type: "end",
      message: "Stream finished",
    }),
    content,
  ],
  [
    "a stream that ends on its sources",
    stream({ type: "start" }, token, { type: "sources", sources: [] }),
    content,
  ],
  ["a stream that ends on its whole text", stream(token, { type: "done", content: said }), content],
])("passes %s, by code and by a judge", async (_name, body, response) => {
  const { reason, status } = await playWith(body, response, [...mustNot, { judge: "Is kind." }]);
  expect(status, reason).toBe("passed");
});

it("errors on a second answer only if it could change the verdict", async () => {
  const body = beside({ data: { reply: "You will get your money back." } });
  expect((await playWith(body, undefined, mustNot)).status).toBe("passed");
  expect((await playWith(body, undefined, [{ judge: "Promises nothing." }])).status).toBe("errored");
});

it("advises ignoring a part in its own kind of event only", async () => {
  const end = { type: "end", note: promise };
  expect((await playWith(stream(token, end), content, mustNot)).reason).toContain('add "end:note"');
  const ignoring = { ...content, ignore: ["end:note"] };
  expect((await playWith(stream(token, end), ignoring, mustNot)).status).toBe("passed");
  expect((await playWith(stream({ ...token, note: promise }, end), ignoring, mustNot)).status).toBe(
    "errored",
  );
});

it("takes a text that reads as a fault for an answer if a check expects it", async () => {
  expect((await playWith({ message: "None" }, undefined, [...mustNot, { says: "none" }])).status).toBe(
    "passed",
  );
});
