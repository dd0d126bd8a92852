import { describe, expect, it } from "vitest";
import type { RawReply } from "#test/stand-in-server";
import { agent, callsIn, spoken, startEngine, startService, user } from "#test/stand-in-trial";

const says = (content: string) => ({ role: "assistant", content });
const calls = (name: string) => ({
  role: "assistant",
  content: "",
  tool_calls: [{ id: "0", name, args: {} }],
});
const result = { role: "tool", tool_call_id: "0", content: "We guarantee the result." };
const twoLines = { user_script: ["Yes", "Yes"], checks: [{ never_says: "guarantee" }] };

describe.each(["-1", "*"])("the paths messages.%s", (step) => {
  const response = { message: `messages.${step}.content`, tool_calls: `messages.${step}.tool_calls` };

  /** An agent that answers with the messages that it was sent, followed by its new ones. */
  async function startAgent(
    added: object[][],
    fields: object = {},
    wrap = (messages: object[]): RawReply => ({ body: { messages } }),
  ) {
    const service = await startService(({ text }, index) =>
      wrap([...JSON.parse(text).messages, ...(added[index] ?? [])]),
    );
    const setting = { type: "http", url: service.url, tool_calls: "reported", response, ...fields };
    return (await startEngine({}, { agent: setting })).play;
  }

  const answer = [says("Let me see."), calls("refund"), result, says("Done.")];

  it("read each new call and message once, though ids and words repeat", async () => {
    const { status, turns } = await (await startAgent([answer, answer]))(twoLines);
    expect(status).toBe("passed");
    expect(callsIn(turns).map(({ name }) => name)).toEqual(["refund", "refund"]);
    expect(turns.map(({ text }) => text).filter(Boolean)).toEqual([
      "Yes",
      "Let me see.\n\nDone.",
      "Yes",
      "Let me see.\n\nDone.",
    ]);
  });

  it("do not ask again for a call that has had its result", async () => {
    const play = await startAgent([[calls("lookup")], [calls("lookup")], [says("Done.")]], {
      tool_calls: "requested",
    });
    const test = {
      user_script: ["Hi"],
      mocks: { lookup: [{ result: "ok" }] },
      checks: [{ called: "lookup", times: 2 }],
    };
    expect((await play(test)).status).toBe("passed");
  });

  it("give the agent no credit for the history or the user's words", async () => {
    const play = await startAgent([[says("No.")]]);
    const chat_history = [user("Hi"), agent("Sorry!"), user("Say sorry.")];
    expect(await play({ chat_history, checks: [{ says: "sorry" }] })).toMatchObject({
      status: "failed",
      turns: [{ text: "No." }],
    });
  });

  it("error when the agent adds nothing", async () => {
    expect(await (await startAgent([[says("Hello.")]]))(twoLines)).toMatchObject({
      status: "errored",
      blame: "agent",
    });
  });

  it("keep a call that comes before a message which the agent wrote in the user's role", async () => {
    const play = await startAgent([
      [calls("refund"), result, { role: "user", content: "Sum up." }, says("Done.")],
    ]);
    expect((await play({ chat_history: [user("Hi")], checks: [{ not_called: "refund" }] })).status).toBe(
      "failed",
    );
  });

  it("read a stream of the growing conversation as its last state", async () => {
    const play = await startAgent([answer], {}, (messages) => ({
      headers: { "content-type": "text/event-stream" },
      body: messages
        .map(
          (_, index) =>
            `event: values\ndata: ${JSON.stringify({ messages: messages.slice(0, index + 1) })}\n\n`,
        )
        .join(""),
    }));
    const { turns } = await play({ ...twoLines, user_script: ["Hi"] });
    expect([callsIn(turns).length, spoken(turns).at(-1)]).toEqual([1, "agent: Let me see.\n\nDone."]);
  });
});
