import { expect, test } from "vitest";
import type { Agent } from "#core/agents/schema";
import { findTestProblems } from "#core/tests/compile/find-problems";
import { testSchema } from "#core/tests/schema";
import { inPlainWords } from "../../packages/web/src/form/plain-words";
import { said } from "./library-fixtures";

const model: Agent = { type: "openai", model: "agent" };
const service: Agent = { type: "http", url: "http://127.0.0.1:9/chat" };

const mistakes: [string, Agent, object][] = [
  ["a field of another type of test", model, { type: "llm", user_script: ["Hi"] }],
  [
    "a history for an agent that keeps its own",
    { ...service, request: { text: "{{message}}", id: "{{conversation_id}}" } },
    { chat_history: [said("Hi"), { role: "agent", message: "Hello" }, said("Well?")] },
  ],
  ["a variable of the prompt without a value", { ...model, prompt: "Help {{customer}}." }, {}],
  ["a tool that the agent lacks", model, { checks: [{ called: "refund" }] }],
  ["a built-in tool that the agent lacks", model, { checks: [{ called: "end_call" }] }],
  [
    "a history that the agent ends",
    model,
    { chat_history: [said("Hi"), { role: "agent", message: "Hello" }] },
  ],
  ["a criterion on a server with no judge", model, { success_condition: "Helps." }],
  ["an unknown environment", { ...model, environments: { staging: {} } }, { environment: "trial" }],
  ["a check of calls that are hidden", service, { checks: [{ called: "refund" }] }],
  [
    "a mock for an agent that runs its tools",
    service,
    { user_script: ["Hi"], mocks: { refund: [{ result: 1 }] } },
  ],
];

test.each(mistakes)("%s is explained without the keys of a suite file", (_mistake, agent, fields) => {
  const written = testSchema.parse({
    name: "Test",
    chat_history: [said("Hi")],
    checks: [{ says: "help" }],
    ...fields,
  });
  const messages = findTestProblems(written, { agent, allow_real_tools: false }).map(
    (problem) => inPlainWords({ ...problem, message: "Worded for a suite" }).message,
  );
  expect(messages).toHaveLength(1);
  expect(messages[0]).not.toMatch(
    /dynamic_variables|chat_history|tool_(calls|ids)|"(tools|environments)"|\{\w+: |agent\.\w|suite/,
  );
});
