import { createHmac } from "node:crypto";
import { ElevenLabsClient } from "@elevenlabs/elevenlabs-js";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { startApp } from "#test/app";
import { type Client, startServer } from "#test/server";
import { exportedCall, personal, standIn } from "./fixtures";

const clientOf = ({ url, key }: Client) => new ElevenLabsClient({ baseUrl: url, apiKey: key, maxRetries: 0 });
const chat = {
  id: 1,
  messages: [
    { role: "user", content: "Hi" },
    { role: "assistant", content: "Hello" },
  ],
};

describe("uploads", () => {
  it("takes another platform's call, under the agent that it names", async () => {
    const server = await startApp();
    const messages = [
      { role: "user", message: "Hi", secondsFromStart: 0 },
      { role: "bot", message: "Hello" },
    ];
    expect(
      await server.json("POST /v1/conversations", [{ id: "c", assistantId: "shop", messages }]),
    ).toMatchObject({
      conversations: [{ agent_id: "shop", message_count: 2 }],
    });
  });

  it("takes each form, and the official SDK lists, gets and deletes them", async () => {
    const server = await startApp();
    for (const body of [exportedCall, `${JSON.stringify(chat)}\n`, "\uFEFFUser: Café?\r\nAgent: Oui."]) {
      await server.json("POST /v1/conversations", body);
    }
    const { conversations: api } = clientOf(server).conversationalAi;
    const first = await api.list({ pageSize: 2 });
    const second = await api.list({ pageSize: 2, cursor: first.nextCursor });
    expect(first.conversations.map((one) => one.callSummaryTitle).sort()).toEqual(["Café?", "Hi"]);
    expect(second).toMatchObject({
      hasMore: false,
      conversations: [{ conversationId: "conv_kettle", messageCount: 5 }],
    });
    for (const { conversationId } of first.conversations)
      expect((await api.get(conversationId)).transcript).toHaveLength(2);

    const start = exportedCall.metadata.start_time_unix_secs;
    const filters = [
      { agentId: "agent_shop" },
      { callSuccessful: "failure" as const },
      { callStartBeforeUnix: start },
    ];
    for (const filter of filters)
      expect((await api.list(filter)).conversations).toMatchObject([{ conversationId: "conv_kettle" }]);
    expect((await api.list({ callStartAfterUnix: start + 1 })).conversations).toHaveLength(2);

    const whole = await api.get("conv_kettle");
    expect(whole.transcript[3]?.toolCalls?.[0]?.toolName).toBe("lookup_order");
    expect(JSON.stringify(whole)).not.toContain("sk-live");
    await api.delete("conv_kettle");
    await expect(api.get("conv_kettle")).rejects.toMatchObject({ statusCode: 404 });
    expect((await api.list()).conversations).toHaveLength(2);
  });

  it("stores a file once, but keeps different conversations that share an id", async () => {
    const server = await startApp();
    const other = { ...chat, messages: chat.messages.slice(0, 1) };
    await server.json("POST /v1/conversations", chat);
    expect(await server.json("POST /v1/conversations", [chat, other])).toMatchObject({ already_stored: 1 });
    expect((await server.json("GET /v1/convai/conversations")).conversations).toHaveLength(2);
  });

  it("stores nothing from a file with a faulty line, and names it", async () => {
    const server = await startApp();
    const response = await server.request(
      "POST /v1/conversations",
      `${JSON.stringify(chat)}\n{"messages": [`,
    );
    expect([response.status, await response.text()]).toEqual([
      422,
      expect.stringContaining("Line 2: This is not valid JSON"),
    ]);
    expect((await server.json("GET /v1/convai/conversations")).conversations).toEqual([]);
  });
});

describe("the post-call webhook", () => {
  const secret = "wsec_for_tests";
  const event = (type = "post_call_transcription") =>
    JSON.stringify({ type, event_timestamp: 1, data: exportedCall });

  function signature(body: string, { ageSecs = 0, key = secret } = {}): string {
    const time = Math.floor(Date.now() / 1000) - ageSecs;
    return `t=${time},v0=${createHmac("sha256", key).update(`${time}.${body}`).digest("hex")}`;
  }

  async function openWebhook({ hasSecret = true } = {}) {
    const server = await startApp();
    if (hasSecret)
      await server.json("PUT /v1/secrets/elevenlabs_webhook", { value: secret, hosts: ["elevenlabs.io"] });
    const deliver = (body: string, header = signature(body)) =>
      server.request("POST /v1/conversations/elevenlabs", body, { "elevenlabs-signature": header });
    const count = async () => (await server.json("GET /v1/convai/conversations")).conversations.length;
    return { server, deliver, count };
  }

  it("stores a delivery that the official SDK accepts, once however often it comes", async () => {
    const { server, deliver, count } = await openWebhook();
    await clientOf(server).webhooks.constructEvent(event(), signature(event()), secret);
    const answers = await Promise.all([1, 2, 3, 4].map(async () => (await deliver(event())).text()));
    expect(answers.filter((answer) => answer === '{"status":"stored"}')).toHaveLength(1);
    expect(await (await deliver(event("post_call_audio"))).json()).toEqual({ status: "ignored" });
    expect(await count()).toBe(1);
    expect((await clientOf(server).conversationalAi.conversations.get("conv_kettle")).hasAudio).toBe(false);
  });

  it("refuses a missing, foreign, stale or future signature, and a changed body", async () => {
    const { deliver, count } = await openWebhook();
    const options = [{ key: "other" }, { ageSecs: 31 * 60 }, { ageSecs: -10 * 60 }];
    for (const header of ["", signature("{}"), ...options.map((one) => signature(event(), one))]) {
      expect((await deliver(event(), header)).status).toBe(401);
    }
    expect(await count()).toBe(0);
  });

  it("takes nothing until its secret is saved", async () => {
    const { deliver } = await openWebhook({ hasSecret: false });
    const response = await deliver(event(), signature(event(), { key: "" }));
    expect([response.status, await response.text()]).toEqual([
      401,
      expect.stringContaining("elevenlabs_webhook"),
    ]);
  });
});

describe("a test from a conversation", () => {
  it("is drafted without personal data, and can be saved, read by the official SDK and exported", async () => {
    const { model, environment } = await standIn({ agent: () => '{"criteria": ["Says that it is late."]}' });
    const server = await startServer({ args: ["--judge-model", "judge"], environment });
    await server.json("POST /v1/conversations", exportedCall);
    const { turns } = await server.json("GET /v1/convai/conversations/conv_kettle");
    const turn = turns.findIndex(({ text }: { text: string }) => text.startsWith("It is late"));
    const draft = await server.json("POST /v1/conversations/conv_kettle/draft-test", { turn });
    expect(JSON.stringify([draft, model.requests])).not.toMatch(personal);

    const { id } = await server.json("POST /v1/convai/agent-testing/create", draft.test);
    expect(await clientOf(server).conversationalAi.tests.get(id)).toMatchObject({
      successCondition: "Says that it is late.",
      fromConversationMetadata: {
        originalAgentReply: [{ message: "It is late. We will text (202) 555-0100." }],
      },
    });
    const { yaml } = await server.json(
      "POST /v1/tests/yaml",
      await server.json(`GET /v1/convai/agent-testing/${id}`),
    );
    expect(parse(yaml).chat_history.at(-1)).toMatchObject({
      tool: "lookup_order",
      arguments: { order_id: "007" },
    });
    expect((await server.request("POST /v1/conversations/conv_kettle/draft-test", { turn: 1 })).status).toBe(
      422,
    );
  });
});
