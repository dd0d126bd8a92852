import { type ResolvedAgent, resolveAgent } from "../../agents/resolve-agent";
import type { Agent } from "../../agents/schema";
import { patternFault } from "../../checks/match/pattern";
import type { Problem } from "../../data/problem";
import type { Setup } from "../../runs/plan";
import { isSecretName } from "../../secrets/reference";
import { suggest } from "../../text/suggest";
import { variableNames } from "../../text/template";
import { mcpOf } from "../../tools/mcp";
import { systemToolNames } from "../../tools/system-tools";
import type { Tool } from "../../tools/tool";
import type { Test } from "../schema";
import { readTest, unknownEnvironment } from "./read-test";

function distinct(problems: Problem[]): Problem[] {
  return [
    ...new Map(problems.map((problem) => [`${problem.path.join(".")} ${problem.message}`, problem])).values(),
  ];
}

/** Everything that would keep a test from giving a true verdict. Paths start at the test. */
export function findTestProblems(test: Test, setup: Setup): Problem[] {
  return distinct(readTest(test, setup).findings.test);
}

function urlFaults(url: string, scheme = "http"): string[] {
  const login = /^\w+:\/\/([^/?#]*)@/.exec(url)?.[1] ?? "";
  if (variableNames(login).length > 0)
    return ["A URL cannot take its login from variables. Use an Authorization header."];
  const isWebAddress = new RegExp(`^${scheme}s?://`, "i").test(url) && URL.canParse(url);
  return isWebAddress || url.includes("{")
    ? []
    : [`The url must be a whole address that starts with ${scheme}:// or ${scheme}s://.`];
}

const toolTypes = ["webhook", "client", "system", "function"];

function toolFaults(tool: Tool, { tools }: ResolvedAgent): string[] {
  const faults: string[] = [];
  const misspelt = toolTypes.includes(tool.type) ? "" : suggest(tool.type, toolTypes);
  if (misspelt) faults.push(`There is no type of tool "${tool.type}".${misspelt}`);
  const isUnknownSystemTool = tool.type === "system" && !systemToolNames.includes(tool.name);
  const meant = isUnknownSystemTool ? suggest(tool.name, systemToolNames) : "";
  if (meant && tool.id === tool.name) faults.push(`There is no system tool "${tool.name}".${meant}`);
  if (tools.get(tool.name) !== tool) faults.push(`Two tools are named "${tool.name}". Rename or remove one.`);
  for (const filled of tool.filled) {
    if (!("variable" in filled && isSecretName(filled.variable))) continue;
    faults.push(
      `${tool.name} fills ${filled.path.join(".")} from ${filled.variable}, but a secret may stand only in a header.`,
    );
  }
  return faults;
}

function agentProblems(resolved: ResolvedAgent): Problem[] {
  const { agent, pathOf } = resolved;
  const at = (path: Problem["path"], messages: string[]) => messages.map((message) => ({ path, message }));
  const isUnlisted = mcpOf(agent) && resolved.toolList.length === 0;
  const errorPatternFault =
    "error_pattern" in agent && agent.error_pattern && patternFault(agent.error_pattern);
  const { session, auth } = agent.type === "http" || agent.type === "websocket" ? agent : {};
  return [
    ...at(
      pathOf("url"),
      "url" in agent ? urlFaults(agent.url, agent.type === "websocket" ? "ws" : "http") : [],
    ),
    ...at([...pathOf("session"), "url"], session ? urlFaults(session.url) : []),
    ...at([...pathOf("auth"), "oauth", "token_url"], auth ? urlFaults(auth.oauth.token_url) : []),
    ...at(pathOf("error_pattern"), errorPatternFault ? [errorPatternFault] : []),
    ...at(
      pathOf("tools"),
      isUnlisted ? ["The MCP server's tools were not listed when the run was planned."] : [],
    ),
    ...resolved.toolList.flatMap((tool, index) =>
      at([...pathOf("tools"), index], toolFaults(tool, resolved)),
    ),
  ];
}

/** The faults of the agent itself, each once, in the environments that these tests use. Paths start at the setup. */
export function findSetupProblems(setup: Setup, tests: Test[]): Problem[] {
  const unknown = setup.environment && unknownEnvironment(setup.agent, setup.environment);
  if (unknown) return [{ path: ["environment"], message: unknown }];
  const agents = new Map<Agent, ResolvedAgent>();
  const found = tests.flatMap((test) => {
    const { setting, findings } = readTest(test, setup);
    agents.set(setting.agent, setting);
    return findings.setup;
  });
  const used = agents.size > 0 ? [...agents.values()] : [resolveAgent(setup.agent, setup.environment)];
  return distinct([...used.flatMap(agentProblems), ...found]);
}
