import { expect, it } from "vitest";
import { inWireCase } from "../elevenlabs/snake-case";
import { makeTest } from "../made-tests/make-test";
import { readCases } from "../spreadsheets/read-cases";
import { readConversations } from "./read-conversations";

const about = { request_id: "1", tool_name: "login" };
const call = {
  conversation_id: "conv_1",
  conversation_initiation_client_data: { dynamic_variables: { secret__token: "Bearer hush-given" } },
  transcript: [
    { role: "user", message: "Log me in." },
    {
      role: "agent",
      tool_calls: [
        {
          ...about,
          params_as_json: '{"token":"hush-given","caller":"conv_1","user":"ada"}',
          tool_details: { url: "/?key=hush-url" },
        },
      ],
    },
    {
      role: "agent",
      tool_results: [
        {
          ...about,
          result_value: '{"session":"hush-set"}',
          dynamic_variable_updates: [{ variable_name: "secret__session", new_value: "hush-set" }],
        },
      ],
    },
  ],
};

it("keeps no secret of a real call, and expects nothing that belonged to that call alone", () => {
  const { conversations } = readConversations(JSON.stringify(call), "call");
  expect(JSON.stringify(conversations)).not.toContain("hush");
  const made = conversations.map((conversation) => makeTest(conversation, { type: "tool", turn: 1 }));
  expect(made.map((one) => "test" in one && one.test.checks)).toEqual([
    [{ called: "login", with: { user: "ada" } }],
  ]);
});

it("keeps no token that a variable, an argument, a result, a link or a sentence names", () => {
  const kept = { next_page_token: "p4Ge7Tq9Lm2", auth_status: "verified", authorization_id: "A7K2M9Q4X1" };
  const lookUp = { name: "find", arguments: '{"access_token":"hush7Aq2Zx9"}' };
  const record = {
    variables: { api_token: "hush1Kd8Wp3", authorization: "Bearer hush2Lm5Vc7", plan: "gold" },
    messages: [
      {
        role: "user",
        content: "My API key is sk-hush3Nb6Ty4. See https://shop.example/?a=1&token=hush4Rf1Gh8",
      },
      { role: "assistant", tool_calls: [{ id: "1", type: "function", function: lookUp }] },
      {
        role: "tool",
        tool_call_id: "1",
        content: JSON.stringify({ refreshToken: "hush5Jk3Ds6==", ...kept }),
      },
      { role: "assistant", content: "I used hush7Aq2Zx9." },
    ],
  };
  const [read] = readConversations(JSON.stringify(record), "call").conversations;
  expect(read?.variables).toEqual({ plan: "gold" });
  expect(read?.turns).toMatchObject([
    { text: "My API key is [redacted]. See https://shop.example/?a=1&token=[redacted]" },
    { calls: [{ result: { value: JSON.stringify({ refreshToken: "[redacted]", ...kept }) } }] },
    { text: "I used [redacted]." },
  ]);
  expect(JSON.stringify(read)).not.toContain("hush");
});

it("masks the tokens in a plain transcript, and refuses one with too many to look for", () => {
  const read = (count: number) => {
    const links = Array.from({ length: count }, (_, index) => `/?token=hush7Aq2Zx${index}`);
    return readConversations(`User: ${links.join(" ")}\nAgent: Thanks.`, "chat");
  };
  expect(read(1).conversations[0]?.turns[0]?.text).toBe("/?token=[redacted]");
  expect(read(1001).problems).toMatchObject([{ message: expect.stringContaining("1,000 different") }]);
});

it("keeps a line that starts with System: inside a message", () => {
  const { conversations } = readConversations(
    "System: Be kind.\nUser: My setup:\nSystem: Windows 11\nAgent: Thanks.",
    "chat",
  );
  expect(conversations[0]?.turns.map(({ text }) => text)).toEqual([
    "My setup:\nSystem: Windows 11",
    "Thanks.",
  ]);
});

it("takes no column of checks for a variable", () => {
  const problemsOf = (header: string) =>
    readCases(`message,${header},expected tool\nHi,x,f`).problems.map(({ message }) => message);
  expect(problemsOf("criterium")).toEqual([
    'There is no column "criterium". Did you mean "criterion"? If it is a variable, write {{criterium}}.',
  ]);
  expect(readCases("message,pass criteria,must not call\nHi,Greets.,f").cases).toMatchObject([
    { test: { success_condition: "Greets.", checks: [{ not_called: "f" }] } },
  ]);
  expect(["pass when", "must not offer", "passenger"].map((header) => problemsOf(header).length)).toEqual([
    1, 1, 0,
  ]);
});

it("reads none and N/A under the expected tool as people mean them", () => {
  const { cases } = readCases("message,criterion,expected tool\na,,none\nb,Is kind,N/A");
  expect(cases.map(({ test }) => test.checks)).toEqual([[{ calls: [] }], undefined]);
});

it("reads the list of headers that ElevenLabs' dashboard exports", () => {
  const list = [
    { type: "value", name: "X-Plan", value: "gold" },
    { type: "secret", name: "X-Key", secretId: "s1" },
  ];
  expect(inWireCase({ requestHeaders: list })).toEqual({
    request_headers: { "X-Plan": "gold", "X-Key": { secret_id: "s1" } },
  });
});
