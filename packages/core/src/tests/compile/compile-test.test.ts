import { expect, test } from "vitest";
import { functionTool, modelAgent, scriptOf, setupOf } from "../../../test/rehearsal";

const checks = [{ says: "hello" }];

test("the test's variables win over the environment's, and those over the agent's", () => {
  const setup = setupOf(
    modelAgent({
      dynamic_variables: { a: "agent", b: "agent", c: "agent" },
      environments: { staging: { model: "small", dynamic_variables: { b: "staging", c: "staging" } } },
    }),
  );
  const script = scriptOf({ checks, environment: "staging", dynamic_variables: { c: "test" } }, setup);
  expect(script.variables).toEqual({ a: "agent", b: "staging", c: "test" });
  expect(script.agent).toMatchObject({ model: "small" });
});

test("the setup's environment wins over simulation_environment, and that over environment", () => {
  const agent = modelAgent({ environments: { a: { model: "a" }, b: { model: "b" } } });
  const fields = { checks, user_script: ["Hi"], environment: "a", simulation_environment: "b" };
  expect(scriptOf(fields, setupOf(agent)).agent).toMatchObject({ model: "b" });
  expect(scriptOf(fields, setupOf(agent, { environment: "production" })).agent).toMatchObject({
    model: "agent",
  });
});

test("system variables are generated, and the test's values win", () => {
  const prompt = "{{system__time}} {{system__time_utc}} {{system__conversation_id}} {{system__caller_id}}";
  const dynamic_variables = { system__caller_id: "+15550100", system__timezone: "Asia/Tokyo" };
  expect(scriptOf({ checks, dynamic_variables }, setupOf(modelAgent({ prompt }))).variables).toEqual({
    ...dynamic_variables,
    system__time: "Friday, 21:33 12 December 2025",
    system__time_utc: "2025-12-12T12:33:00.000Z",
    system__conversation_id: "conv_1",
  });
});

test("secrets are kept apart from variables", () => {
  const { variables, secrets } = scriptOf({ checks, dynamic_variables: { secret__key: { env: "KEY" } } });
  expect({ variables, secrets }).toEqual({ variables: {}, secrets: { secret__key: { env: "KEY" } } });
});

test("authored text is filled once", () => {
  const dynamic_variables = { a: "{{b}} {{x {%", b: "no" };
  const script = scriptOf({
    checks,
    dynamic_variables,
    chat_history: [{ agent: "{{a}}" }],
    user_script: ["{{ a }}"],
  });
  expect(script.history).toEqual([{ role: "agent", text: "{{b}} {{x {%" }]);
  expect(script.user).toEqual({ kind: "scripted", lines: ["{{b}} {{x {%"] });
});

test("a history taken from a real conversation is not a template", () => {
  const script = scriptOf({
    checks,
    from_conversation_metadata: { conversation_id: "conv_0" },
    dynamic_variables: { a: 1 },
    chat_history: [{ user: "{{a}} {{b}}" }],
  });
  expect(script.history[0]?.text).toBe("{{a}} {{b}}");
});

test("a tool's descriptions are filled", () => {
  const setup = setupOf(modelAgent({ tools: [functionTool("f", { a: { description: "In {{city}}" } })] }));
  const { tools } = scriptOf({ checks, dynamic_variables: { city: "Oslo" } }, setup);
  expect(tools.get("f")?.offered.parameters).toMatchObject({ properties: { a: { description: "In Oslo" } } });
});

test("a simulation has 5 turns, or as many as its script", () => {
  expect(scriptOf({ checks, simulation_scenario: "Ask." }).maxTurns).toBe(5);
  expect(scriptOf({ checks, user_script: Array(7).fill("Hi") }).maxTurns).toBe(7);
  expect(scriptOf({ checks, user_script: Array(7).fill("Hi"), simulation_max_turns: 3 }).maxTurns).toBe(3);
});

test("the judge and the simulator stand in for each other, and win over the test's model names", () => {
  const fields = {
    simulation_scenario: "Ask.",
    success_conditions: ["Kind."],
    evaluation_model: "x",
    simulated_user_model: "x",
  };
  expect(scriptOf(fields).user).toMatchObject({ model: { model: "judge" } });
  expect(scriptOf(fields, setupOf(undefined, { judge: undefined, simulator: { model: "s" } })).judge).toEqual(
    {
      model: "s",
    },
  );
  expect(scriptOf({ checks }).judge).toBeUndefined();
});

test("a recorded test needs only a name and checks", () => {
  const script = scriptOf(
    { checks, chat_history: undefined },
    setupOf({ type: "recorded", file: "runs.jsonl" }),
  );
  expect(script).toMatchObject({ history: [], user: { kind: "absent" } });
});
