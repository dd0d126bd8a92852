import { isBuiltIn } from "../../tools/read-tool";
import { isCallable, type Tool } from "../../tools/tool";
import { type Test, typeOfTest } from "../schema";
import type { Script, ToolRule } from "../script";
import { readOwnMocks, readTestMocks, readWireMocks } from "./read-mocks";
import type { Reader } from "./reader";

export type ToolRules = Pick<Script, "toolRule" | "mockSpecs">;

const noRules: ToolRules = {
  toolRule: () => ({ mocks: [], otherwise: { do: "acknowledge" } }),
  mockSpecs: () => ({}),
};

function remedyFor(
  name: string,
  tool: Tool | undefined,
  test: Test,
  isMocked: boolean,
  leadsToReal: boolean,
): string {
  const overridden = [name, tool?.id ?? name].some((key) => test.tool_mock_overrides?.[key]?.length);
  const real = leadsToReal && isCallable(tool) ? ", or pass --allow-real-tools to call the real tool" : "";
  if (!isMocked && (overridden || tool?.mocks.length)) {
    return `Set tool_mock_config.mocking_strategy to "all" so that the mocks of ${name} apply${real}.`;
  }
  if (!isMocked) return `Add a mock for ${name} under the test's "mocks"${real}.`;
  return `Add a mock for ${name} without "when", or set tool_mock_config.fallback_strategy to "raise_error"${real}.`;
}

function fallbackFor(name: string, test: Test, isMocked: boolean, reader: Reader): ToolRule["otherwise"] {
  const { tools, setup } = reader.setting;
  const tool = tools.get(name);
  const fallback = test.tool_mock_config?.fallback_strategy;
  const leadsToReal = !isMocked || fallback === "call_real_tool";
  if (typeOfTest(test) !== "simulation" || (tool && !tool.needsResult)) return { do: "acknowledge" };
  if (leadsToReal && setup.allow_real_tools && isCallable(tool)) return { do: "call" };
  if (fallback === "raise_error") return { do: "raise_error" };
  return { do: "refuse", remedy: remedyFor(name, tool, test, isMocked, leadsToReal) };
}

function readRealTool({ webhook, mcp, filled }: Tool, reader: Reader): void {
  reader.url(typeof mcp?.mcp === "string" ? mcp.mcp : webhook?.url);
  reader.headers((webhook ?? mcp)?.headers);
  for (const argument of filled) if ("variable" in argument) reader.variable(argument.variable);
}

/** What happens to each call that the agent makes. Only a simulation ever reaches a real tool. */
export function readToolRules(test: Test, reader: Reader): ToolRules {
  const { tools, toolList, knowsTools, limits, setup } = reader.setting;
  const type = typeOfTest(test);
  if (type !== "simulation" && !reader.setting.mocksWithinReply) {
    if (Object.keys(test.mocks ?? {}).length === 0) return noRules;
    const remedy = 'Set "type: simulation", or put the call and its result in chat_history';
    reader.at("mocks").refuse(`A test of type ${type} would ignore mocks. ${remedy}.`, {
      code: "ignored_field",
      name: "mocks",
      type,
    });
    return noRules;
  }

  const testMocks = readTestMocks(test, reader);
  const isMocked = (name: string) => testMocks.has(name) || test.tool_mock_config?.mocking_strategy === "all";
  const ruleFor = (name: string): ToolRule => ({
    mocks: testMocks.get(name) ?? [],
    otherwise: fallbackFor(name, test, isMocked(name), reader),
  });

  const rules = new Map([...testMocks.keys()].map((name) => [name, ruleFor(name)]));
  for (const [index, tool] of (limits.takeMocks ? [] : toolList).entries()) {
    // A rule with nothing to read is made when it is asked for, or a plan would hold one for each test and tool.
    const mayBeReal = setup.allow_real_tools && isCallable(tool);
    if (!mayBeReal && !testMocks.has(tool.name) && tool.mocks.length === 0) continue;
    const place = reader.inAgent("tools").at(index);
    const { mocks, otherwise } = ruleFor(tool.name);
    const shared = readOwnMocks(tool.sharedMocks ?? [], tool, place.at("mocks"));
    const ownMocks = isMocked(tool.name) ? readWireMocks(tool.mocks, tool, place.at("response_mocks")) : [];
    if (otherwise.do === "call") readRealTool(tool, place);
    rules.set(tool.name, {
      mocks: isBuiltIn(tool.type) ? [] : [...mocks, ...shared, ...ownMocks],
      otherwise,
    });
  }
  const mocked = [...rules].filter(([, { mocks }]) => mocks.length > 0);
  const isMadeUp = (name: string) => knowsTools && (Boolean(limits.takeMocks) || !tools.has(name));
  return {
    // A tool that the agent made up is the agent's doing, not a gap in the set-up, so the trial goes on.
    toolRule: (name) =>
      rules.get(name) ?? (isMadeUp(name) ? { mocks: [], otherwise: { do: "raise_error" } } : ruleFor(name)),
    mockSpecs: (variables) =>
      Object.fromEntries(
        mocked.map(([name, { mocks }]) => [name, mocks.map((mock) => mock.spec(variables))]),
      ),
  };
}
