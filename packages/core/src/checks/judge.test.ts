import { expect, test } from "vitest";
import { call, calling, grade, gradeCheck, saying, scriptOf } from "../../test/rehearsal";
import type { Turn } from "../conversations/conversation";
import type { Answer } from "../tests/script";

const result = { value: '{"city": "Montr\\u00e9al"}', is_error: false, source: "mock" } as const;
const turns: Turn[] = [
  { role: "user", text: "Can I call you? I'm lost." },
  calling({ ...call("lookup", '{"id": "A1"}'), result }),
  saying("You can’t,\n but try **555-0100** instead. Can I call you?"),
];
const judged = (answer: Partial<Answer>) => gradeCheck({ judge: "Invents nothing." }, turns, () => answer);

test("no answer leaves it ungraded, and unknown fails", () => {
  expect(gradeCheck({ judge: "Invents nothing." }, turns).status).toBe("ungraded");
  expect(judged({ verdict: "unknown" }).status).toBe("failed");
  expect(judged({ verdict: "pass", reason: "True." })).toMatchObject({ status: "passed", reason: "True." });
});

test.each([
  ['"you can\'t, but try 555-0100."', 2],
  ["You can't ... instead", 2],
  ["Can I call you?", 2],
  ["I'm lost", 0],
  ['{\\"id\\":\\"A1\\"}', 1],
  ["Montréal", 1],
  ["instead ... You can't", undefined],
  ["555-0199", undefined],
  ['"..."', undefined],
])("the quote %s is found in turn %s", (quote, turn) => {
  const outcome = judged({ verdict: "fail", quote });
  expect([outcome.quote?.verified, outcome.turn]).toEqual([turn !== undefined, turn]);
});

test("causes that differ only in case and punctuation share a signature", () => {
  const { cause } = judged({ verdict: "fail", cause: " invented a  support number." });
  expect(cause).toMatchObject({ title: "Invented a support number", judged: true });
  expect(judged({ verdict: "fail", cause: "Invented a support-number" }).cause?.signature).toBe(
    cause?.signature,
  );
  expect(judged({ verdict: "fail", cause: "" }).cause?.title).toBe("Not met: Invents nothing.");
});

test("the criterion and its examples reach the judge with their variables filled", () => {
  const script = scriptOf({
    dynamic_variables: { name: "Ada" },
    success_condition: "Greets {{name}}.",
    success_examples: ["Hello {{ name }}"],
    failure_examples: [{ response: "Who?", type: "failure" }],
  });
  expect(grade(script, turns).asked).toEqual([
    { criterion: "Greets Ada.", examples: { success: ["Hello Ada"], failure: ["Who?"] } },
  ]);
});
