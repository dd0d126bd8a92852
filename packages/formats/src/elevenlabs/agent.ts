import { ANY_ENVIRONMENT, PRODUCTION } from "#core/agents/resolve-agent";
import type { AgentOf } from "#core/agents/schema";
import { explainIssues } from "#core/data/explain-issues";
import type { Problem } from "#core/data/problem";
import type { SecretReference } from "#core/secrets/reference";
import { counted } from "#core/text/wording";
import { bracesVariable, literal, needsBraces } from "../made-tests/literal";
import { agentDocumentSchema, type Prompt } from "./document";
import { type EnvironmentVariable, labelsUsedIn, Workspace } from "./environments";
import { reviewFeatures } from "./features";
import { chooseModel, type ModelOptions } from "./model";
import { gatherTools, type StoredTool } from "./tools";

export interface AgentOptions extends ModelOptions {
  /** The tools that `tool_ids` may refer to. */
  tools?: StoredTool[];
  environmentVariables?: EnvironmentVariable[];
  /** Features to leave out, from `featureNames`. */
  without?: string[];
  /** Stands in for the agent's knowledge base. */
  knowledge?: { name: string; text: string }[];
  /** Where the secret with one of ElevenLabs' ids is kept. By default it is `{secret: id}`. */
  secret?(id: string): SecretReference;
}

export interface ReadAgent {
  /** Absent when the document does not have an agent's shape. It must not be run while there are problems. */
  agent?: Omit<AgentOf<"openai">, "tools"> & { tools: StoredTool[] };
  notes: string[];
  /** Paths start at the document. */
  problems: Problem[];
}

function languageLine(code: string): string {
  const isTag = /^[a-z]{2,3}(-[a-z]{2})?$/i.test(code);
  const name = isTag ? new Intl.DisplayNames("en", { type: "language" }).of(code) : code;
  return `Speak ${name}, unless these instructions say otherwise.`;
}

/** ElevenLabs tells the model the language and the time too. Its wording is not published, so this is ours. */
function wholePrompt(prompt: Prompt, language: string, knowledge: AgentOptions["knowledge"] = []): string {
  const parts = [
    prompt.prompt,
    language !== "en" && languageLine(language),
    prompt.timezone && "The current time is {{system__time}} ({{system__timezone}}).",
    knowledge.length > 0 && "# Knowledge base",
    ...knowledge.map(({ name, text }) => literal(`## ${name}\n\n${text.trim()}`)),
  ];
  return parts.filter(Boolean).join("\n\n");
}

function withOurHeaders(tool: StoredTool, workspace: Workspace): StoredTool {
  const api = tool.tool_config.api_schema;
  if (!api?.request_headers) return tool;
  const api_schema = { ...api, request_headers: workspace.headers(api.request_headers) };
  return { ...tool, tool_config: { ...tool.tool_config, api_schema } };
}

/** An ElevenLabs agent document as an agent that Rehearse can run. */
export function readElevenLabsAgent(document: unknown, options: AgentOptions = {}): ReadAgent {
  const parsed = agentDocumentSchema.safeParse(document).data;
  if (!parsed) return { notes: [], problems: explainIssues(agentDocumentSchema, document) };
  const { knowledge = [], secret = (id) => ({ secret: id }) } = options;
  const written = parsed.conversation_config.agent ?? {};
  const prompt = written.prompt ?? {};
  const workspace = new Workspace(options.environmentVariables ?? [], secret);
  const features = reviewFeatures(
    document,
    options.without ?? [],
    knowledge.length > 0 ? ["knowledge_base"] : [],
  );
  const tools = gatherTools(prompt, options.tools ?? []);
  const model = chooseModel(prompt, options, workspace, PRODUCTION);

  const fields = {
    ...(parsed.name && { name: parsed.name }),
    ...model.settings,
    prompt: wholePrompt(prompt, written.language || "en", knowledge),
    ...(written.first_message?.trim() && { first_message: written.first_message }),
    tools: tools.tools.map((tool) => withOurHeaders(tool, workspace)),
  };
  const usage = JSON.stringify(fields);
  const variables = {
    ...(prompt.timezone && { system__timezone: prompt.timezone }),
    ...(needsBraces(fields.prompt) && bracesVariable),
    ...written.dynamic_variables?.dynamic_variable_placeholders,
    ...workspace.variablesIn(usage, PRODUCTION),
  };

  const differing = (environment: string) => {
    const { base_url, api_key } = chooseModel(prompt, options, workspace, environment).settings;
    const dynamic_variables = workspace.variablesIn(usage, environment);
    return { ...(base_url && { base_url }), ...(api_key && { api_key }), dynamic_variables };
  };
  const labels = labelsUsedIn(usage + JSON.stringify(prompt.custom_llm ?? {}));
  // An agent that refers to no environment variable is the same in every environment.
  const environments =
    labels.length > 0
      ? Object.fromEntries(workspace.otherEnvironments(labels).map((name) => [name, differing(name)]))
      : { [ANY_ENVIRONMENT]: {} };

  const supplied = `${counted(knowledge.length, "file")} of knowledge went whole into the prompt, with no retrieval.`;
  return {
    agent: {
      type: "openai",
      ...fields,
      dynamic_variables: variables,
      environments,
    },
    notes: [...model.notes, ...features.notes, ...tools.notes, ...(knowledge.length > 0 ? [supplied] : [])],
    problems: [...model.problems, ...features.problems, ...tools.problems],
  };
}
