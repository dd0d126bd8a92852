import { type Agent, agentSchema } from "#core/agents/schema";
import { explainIssues } from "#core/data/explain-issues";
import { isObject, type JsonObject } from "#core/data/json";
import type { Problem } from "#core/data/problem";
import type { Setup } from "#core/runs/plan";
import { readElevenLabsAgent } from "#formats/elevenlabs/agent";
import { toolIdsOf, withOverride } from "#formats/elevenlabs/document";
import type { Context } from "../context";
import { tools } from "../documents/tools";
import { loadVariables } from "../documents/variables";
import { AGENT_SETTINGS } from "../documents/write-agent";
import { invalidField } from "../refusal";
import type { AgentDocument } from "../schemas/agents";
import type { AgentChoice } from "../schemas/runs";
import { refuseHostAccess } from "../secrets/refuse-host-access";
import type { SecretKeeper } from "../secrets/secret-keeper";
import type { ServerSettings } from "../server/settings";

export interface StoredSetup {
  /** Absent when the document does not have an agent's shape. It must not be run while there are problems. */
  setup?: Setup;
  notes: string[];
  problems: Problem[];
}

async function readWireAgent({ services, settings }: Context, document: JsonObject) {
  const [used, environmentVariables] = await Promise.all([
    tools(services).load((entries) => toolIdsOf(document).flatMap((id) => entries.get(id) ?? [])),
    loadVariables(services),
  ]);
  return readElevenLabsAgent(document, {
    tools: used.map(({ entry, document: tool }) => ({ ...tool, id: entry.id })),
    environmentVariables: environmentVariables.map(({ label, values }) => ({
      label,
      values: Object.fromEntries(
        Object.entries(values).map(([name, value]) => [
          name,
          isObject(value) && !("secret_id" in value) ? {} : value,
        ]),
      ),
    })),
    modelNames: settings.modelMap,
    without: settings.without,
  });
}

/** The override wins in every environment. Variables and headers are merged by name. */
function overridden(agent: Agent, override: JsonObject): JsonObject {
  const over = (below: JsonObject) => {
    const merged = ["dynamic_variables", "headers"].flatMap((field) =>
      isObject(below[field]) && isObject(override[field])
        ? [[field, { ...below[field], ...override[field] }]]
        : [],
    );
    return { ...below, ...override, ...Object.fromEntries(merged) };
  };
  const overrides = (own: JsonObject) => Object.entries(over(own)).filter(([field]) => field in own);
  const environments = Object.entries(agent.environments ?? {}).map(([name, own]) => [
    name,
    Object.fromEntries(overrides(own)),
  ]);
  return over({ ...agent, ...(agent.environments && { environments: Object.fromEntries(environments) }) });
}

async function applyOverride(agent: Agent, override: JsonObject, keeper: SecretKeeper) {
  const shape = agentSchema.options.find((option) => option.shape.type.value === agent.type)?.shape ?? {};
  const unknown = Object.keys(override).find((field) => field === "type" || !(field in shape));
  if (unknown) {
    throw invalidField(
      "agent_override",
      `agent_override.${unknown} cannot be set on an agent of type ${agent.type}.`,
    );
  }
  const written = overridden(agent, override);
  const parsed = agentSchema.safeParse(written).data;
  return {
    agent: parsed && (await keeper.fromAgent(parsed)),
    problems: explainIssues(agentSchema, written, ["agent_override"]),
  };
}

/** With neither model set, one that the server's endpoint is known to serve plays both roles. */
function standIn({ judge, simulator, modelMap }: ServerSettings, agent: Agent): string | undefined {
  if (judge ?? simulator) return undefined;
  return modelMap["*"] ?? (agent.type === "openai" && !agent.base_url ? agent.model : undefined);
}

/** A stored agent as a run needs it. The overrides' credentials are left with `keeper`. */
export async function readStoredAgent(
  context: Context,
  stored: AgentDocument,
  { agent_config_override: wireOverride, agent_override: override, environment }: AgentChoice,
  keeper: SecretKeeper,
): Promise<StoredSetup> {
  refuseHostAccess(
    { agent_config_override: wireOverride, agent_override: override },
    { agentField: "agent_override" },
  );
  if (stored.agent && Object.keys(wireOverride?.conversation_config ?? {}).length > 0) {
    const message =
      "This agent is not run from a conversation_config. Use agent_override, not agent_config_override.";
    throw invalidField("agent_config_override", message);
  }
  const document = wireOverride
    ? await keeper.fromWire(withOverride(stored, wireOverride), AGENT_SETTINGS)
    : stored;
  const read = stored.agent
    ? { agent: agentSchema.parse(stored.agent), notes: [], problems: [] }
    : await readWireAgent(context, document);
  const changed = read.agent && override ? await applyOverride(read.agent, override, keeper) : undefined;
  const { agent } = changed ?? read;
  const problems = [...read.problems, ...(changed?.problems ?? [])];
  if (!agent) return { notes: read.notes, problems };

  const { settings } = context;
  const model = standIn(settings, agent);
  const setup = {
    agent,
    judge: model ? { model } : settings.judge,
    simulator: settings.simulator,
    environment: environment ?? undefined,
    allow_real_tools: settings.allowRealTools,
  };
  const note = `The server has no REHEARSE_JUDGE_MODEL, so ${model} plays the judge and the user where a test needs them.`;
  return { setup, notes: [...read.notes, ...(model ? [note] : [])], problems };
}
