import type { ModelSettings } from "../agents/model-settings";
import type { Agent } from "../agents/schema";
import type { ToolCall, Turn } from "../conversations/conversation";
import type { CheckResult } from "../results/trial";
import type { SecretReference } from "../secrets/reference";
import type { MockSpec } from "../tools/mock-schema";
import type { Tool } from "../tools/tool";
import type { Variables } from "./schema";

/** Something that only a model can decide. */
export interface Question {
  criterion: string;
  examples?: { success: string[]; failure: string[] };
}

export interface Answer {
  verdict: "pass" | "fail" | "unknown";
  reason: string;
  quote: string;
  cause: string;
}

/** What a trial produced, as checks see it. */
export interface Evidence {
  turns: Turn[];
  /** The script's variables with the assignments made before this turn. The index may be `turns.length`. */
  variablesAt(turn: number): Variables;
}

/** Gives the judge's answer, or undefined when there is none. */
export type Consult = (question: Question) => Answer | undefined;

export interface Check {
  (evidence: Evidence, consult: Consult): CheckResult;
  /** The field of the test that states it, such as `checks.2`. */
  id?: string;
  /** Once it has failed, nothing that the agent does later can make it hold. */
  forbids?: boolean;
}

export interface Mock {
  fits(call: ToolCall, variables: Variables, consult: Consult): boolean;
  /** Filled in when it is used, since an earlier result may have set a variable. */
  value(variables: Variables): string;
  isError: boolean;
  /** The mock as data, in the form of a test's `mocks`. */
  spec(variables: Variables): MockSpec;
}

/** What happens in a simulation when the agent calls a tool. */
export interface ToolRule {
  /** The first that fits answers. */
  mocks: Mock[];
  /** When none fits: call the real tool, hand the agent an error, just succeed, or error the trial. */
  otherwise:
    | { do: "call" }
    | { do: "raise_error" }
    | { do: "acknowledge" }
    | { do: "refuse"; remedy: string };
}

export type User =
  /** Nobody: the agent replies once to the history, and no tool is executed. */
  | { kind: "absent" }
  | { kind: "scripted"; lines: string[] }
  | { kind: "simulated"; scenario: string; model: ModelSettings };

/** One trial of a test of any type, ready to play. Variables are filled in everywhere but in `agent`. */
export interface Script {
  /** With its environment applied. */
  agent: Agent;
  /** By name. */
  tools: ReadonlyMap<string, Tool>;
  toolRule(name: string): ToolRule;
  /** The mocks in force, by tool, for an agent that applies them itself. */
  mockSpecs(variables: Variables): Record<string, MockSpec[]>;
  /** Holds no `secret__` variable: those are in `secrets`. */
  variables: Variables;
  secrets: Record<string, SecretReference>;
  history: Turn[];
  user: User;
  /** New user messages, each with the agent's answer. */
  maxTurns: number;
  checks: Check[];
  /** Present when a check or a mock may consult the judge. */
  judge?: ModelSettings;
}
