import type { JsonObject } from "../data/json";
import type { CheckResult } from "../results/trial";
import type { Reader } from "../tests/compile/reader";
import type { Variables } from "../tests/schema";
import type { Check, Consult } from "../tests/script";
import { type CallPattern, noAnswer, type SeenCall, seeCall } from "./match/call-pattern";
import { readFields } from "./match/read-fields";

export interface MadeCall extends SeenCall {
  turn: number;
}

export type Finding = Omit<CheckResult, "expected">;

/** `reader` stands at the check, and `key` holds the tool's name in it. */
export function readCallPattern(
  name: string,
  written: { with?: JsonObject; only?: boolean },
  reader: Reader,
  key: string,
): CallPattern {
  const tool = reader.at(key).tool(name);
  const fields = readFields(written.with, tool, reader.at("with"));
  if (!reader.forbids) reader.wantCallTo(tool?.name ?? name);
  return { name: tool?.name ?? name, fields, only: written.only ?? false };
}

/** What all checks on calls share. `grade` runs without the judge first, so nothing is asked that code can settle. */
export function toolCheck(
  reader: Reader,
  describe: (variables: Variables) => string,
  grade: (calls: MadeCall[], consult: Consult, variables: Variables) => Finding,
): Check {
  reader.need("showCalls", "Tool calls cannot be checked");
  const { tools, given } = reader.setting;
  return (evidence, consult) => {
    const calls = evidence.turns.flatMap((reply, turn) =>
      (reply.role === "agent" ? (reply.calls ?? []) : []).map((call) => ({
        ...seeCall(call, tools.get(call.name), evidence.variablesAt(turn), given),
        turn,
      })),
    );
    const variables = reader.variablesAtEnd(evidence);
    const byCode = grade(calls, noAnswer, variables);
    return {
      expected: describe(variables),
      ...(byCode.status === "ungraded" ? grade(calls, consult, variables) : byCode),
    };
  };
}
