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
