import { fitOf, seeCall } from "../../checks/match/call-pattern";
import { type Field, fillFields } from "../../checks/match/matcher";
import { readConditions, readFields } from "../../checks/match/read-fields";
import { writeFields } from "../../checks/match/write-fields";
import { textOf } from "../../data/json";
import { fillJsonText, fillValue } from "../../text/template";
import type { MockSpec, WireMock } from "../../tools/mock-schema";
import { isBuiltIn } from "../../tools/read-tool";
import type { Tool } from "../../tools/tool";
import type { Test, Variables } from "../schema";
import type { Mock } from "../script";
import type { Reader } from "./reader";

function mockOf(fields: Field[], result: unknown, isError: boolean, reader: Reader): Mock {
  const { tools, given } = reader.setting;
  reader.template(result);
  const filled = (variables: Variables) =>
    typeof result === "string" ? fillJsonText(result, variables) : fillValue(result, variables);
  return {
    fits(call, variables, consult) {
      if (fields.length === 0) return true;
      const seen = seeCall(call, tools.get(call.name), variables, given);
      return fitOf({ fields, only: false }, seen, consult, "types").status === "yes";
    },
    value: (variables) => textOf(filled(variables)),
    isError,
    spec: (variables) => ({
      ...(fields.length > 0 && { when: writeFields(fillFields(fields, { ...variables, ...given })) }),
      ...(isError ? { error: textOf(filled(variables)) } : { result: filled(variables) }),
    }),
  };
}

export function readOwnMocks(specs: MockSpec[], tool: Tool | undefined, reader: Reader): Mock[] {
  return specs.map((spec, index) => {
    const fields = readFields(spec.when, tool, reader.at(index, "when"));
    if ("error" in spec) return mockOf(fields, spec.error, true, reader.at(index, "error"));
    return mockOf(fields, spec.result, false, reader.at(index, "result"));
  });
}

export function readWireMocks(mocks: WireMock[], tool: Tool | undefined, reader: Reader): Mock[] {
  return mocks.map((mock, index) => {
    const fields = readConditions(
      mock.parameter_conditions ?? [],
      tool,
      reader.at(index, "parameter_conditions"),
    );
    return mockOf(fields, mock.mock_result, mock.is_error ?? false, reader.at(index, "mock_result"));
  });
}

/** The tools that are mocked, by name, each with the test's mocks for it. */
export function readTestMocks(test: Test, reader: Reader): Map<string, Mock[]> {
  const strategy = test.tool_mock_config?.mocking_strategy ?? "none";
  const mocked = new Map<string, Mock[]>();
  const add = (name: string, mocks: Mock[]) => mocked.set(name, [...(mocked.get(name) ?? []), ...mocks]);

  for (const [reference, specs] of Object.entries(test.mocks ?? {})) {
    const place = reader.at("mocks", reference);
    const tool = place.tool(reference);
    if (tool && isBuiltIn(tool.type))
      place.refuse(`${tool.name} is a ${tool.type} tool, which is never mocked. Remove this mock.`);
    add(tool?.name ?? reference, readOwnMocks(specs, tool, place));
  }
  const selected = strategy === "selected" ? (test.tool_mock_config?.mocked_tool_ids ?? []) : [];
  for (const [index, reference] of selected.entries()) {
    add(reader.at("tool_mock_config", "mocked_tool_ids", index).tool(reference)?.name ?? reference, []);
  }
  for (const tool of reader.setting.toolList) if (tool.sharedMocks) add(tool.name, []);
  for (const [reference, mocks] of Object.entries(test.tool_mock_overrides ?? {})) {
    if (mocks.length === 0 || (strategy === "none" && mocked.size === 0)) continue;
    const place = reader.at("tool_mock_overrides", reference);
    const tool = place.tool(reference);
    const name = tool?.name ?? reference;
    if (strategy === "all" || mocked.has(name)) add(name, readWireMocks(mocks, tool, place));
  }
  if (mocked.size > 0 || strategy === "all") {
    const field = (["mocks", "tool_mock_config"] as const).find((one) => test[one]);
    (field ? reader.at(field) : reader.inAgent("tools")).need("takeMocks", "Tools cannot be mocked");
  }
  return mocked;
}
