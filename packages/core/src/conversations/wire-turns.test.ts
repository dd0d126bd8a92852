import { expect, test } from "vitest";
import { call, calling, saying, testOf } from "../../test/rehearsal";
import type { Turn } from "./conversation";
import { fromWireTurns, toWireTurns } from "./wire-turns";

const result = { value: "sent", is_error: false, source: "reported" } as const;

test("a call and its result become two agent turns, and come back as one", () => {
  const turns: Turn[] = [
    { role: "user", text: "Hi" },
    calling({ ...call("lookup"), result }),
    saying("Sent."),
  ];
  const wire = toWireTurns(turns);
  expect(wire.map(({ role, message }) => [role, message])).toEqual([
    ["user", "Hi"],
    ["agent", null],
    ["agent", null],
    ["agent", "Sent."],
  ]);
  expect(fromWireTurns(wire)).toEqual(turns);
});

test("a result whose call was cut off is kept", () => {
  const [, ...cut] = toWireTurns([calling({ ...call("lookup"), result })]);
  expect(fromWireTurns(cut)).toEqual([calling({ ...call("lookup"), result })]);
});

test("short turns read as their long forms do", () => {
  const { chat_history } = testOf({
    chat_history: [
      { user: "Hi" },
      { agent: "One moment.", tool: "lookup", arguments: { id: 7 }, result: { sent: true } },
      { tool: "refund", error: "too late" },
    ],
  });
  expect(fromWireTurns(chat_history ?? [])).toMatchObject([
    { role: "user", text: "Hi" },
    {
      text: "One moment.",
      calls: [{ name: "lookup", arguments: '{"id":7}', result: { value: '{"sent":true}' } }],
    },
    { text: "", calls: [{ name: "refund", arguments: "{}", result: { value: "too late", is_error: true } }] },
  ]);
});
