import type { ModelSettings } from "../agents/model-settings";
import type { Turn } from "../conversations/conversation";
import type { Plan, PlannedTest, Setup } from "../runs/plan";
import type { TrialKey } from "../runs/trial-id";
import { compileTest } from "../tests/compile/compile-test";
import type { Test } from "../tests/schema";
import { fillTemplate } from "../text/template";

/** One conversation to grade, with the verdict that the judge should reach. */
export type Case = PlannedTest & Required<Pick<PlannedTest, "label" | "regrades">>;

export function replyCase(test: Test, history: Turn[], reply: string, label: Case["label"]): Case {
  const regrades = [{ history, turns: [{ role: "agent" as const, text: reply }] }];
  return { id: test.name, folder: [], test, repeat: 1, min_pass_rate: 1, regrades, label };
}

/** Each of a test's examples as the agent's reply. The judge is shown the others, but never that one. */
export function exampleCases({ id, test }: PlannedTest, setup: Setup, now: number): Case[] {
  const { success_condition, success_examples, failure_examples } = test;
  if (!success_condition?.trim() || !(success_examples?.length || failure_examples?.length)) return [];
  const { history, variables } = compileTest(test, setup, { conversationId: "calibration", now });

  return [...(success_examples ?? []), ...(failure_examples ?? [])].flatMap((example, position) => {
    if (!example.response.trim()) return [];
    const isOther = ({ response }: { response: string }) => response !== example.response;
    const number = example.type === "success" ? position + 1 : position + 1 - (success_examples?.length ?? 0);
    const heldOut: Test = {
      name: `${id}: ${example.type} example ${number}`,
      type: "llm",
      dynamic_variables: variables,
      success_condition,
      success_examples: success_examples?.filter(isOther),
      failure_examples: failure_examples?.filter(isOther),
    };
    const label = example.type === "success" ? "passed" : "failed";
    return [replyCase(heldOut, history, fillTemplate(example.response, variables), label)];
  });
}

export function trialCase(id: string, trial: TrialKey, test: Test, label: Case["label"]): Case {
  return { id, folder: [], test, repeat: 1, min_pass_rate: 1, regrades: [trial], label };
}

/** A calibration is a run like any other, so it is paced, retried and stored like one. */
export function planCalibration(cases: Case[], judge: ModelSettings | undefined): Plan {
  return {
    purpose: "calibration",
    agent: { type: "recorded", name: "calibration", file: "labelled cases" },
    judge,
    allow_real_tools: false,
    tests: cases,
    stopping: { kind: "fixed" },
    notes: [],
  };
}
