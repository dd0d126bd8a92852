import { MAX_NESTING, nestsDeeperThan, parseJson } from "#core/json";
import { valueAt } from "#core/path";
import type { ModelSettings } from "#core/schema/model";
import type { Variables } from "#core/schema/test";
import { addTokens } from "#core/tokens";
import type { Role } from "#core/trial";
import type { Caller } from "../calls/caller";
import { addressOf, exchange, type Reply, webAddress } from "../calls/exchange";
import { makeCall } from "../calls/make-call";
import { readErrorBody } from "../error-body";
import { type Culprit, Fault, type FaultKind, Trouble } from "../fault";
import { chatCompletions } from "./chat-completions";
import { classifyError } from "./classify-error";
import { keyRemedy, modelHeaders, modelUrl } from "./model-address";
import type { ModelApi, ModelReply, Prompt } from "./model-api";
import { responses } from "./responses";

/** A model, in the part that it plays. */
export interface Player {
  role: Role;
  model: ModelSettings;
  /** For its address and headers. */
  variables: Variables;
}

/** ElevenLabs allows an agent 60 seconds. A judge reads more, and may reason at length. */
export const defaultTimeoutSecs: Record<Role, number> = { agent: 60, simulator: 60, judge: 120 };

const CHARACTERS_PER_TOKEN = 4;

const apis = { chat: chatCompletions, responses };

const names: Record<Role, string> = {
  agent: "The agent's model",
  simulator: "The simulated user's model",
  judge: "The judge's model",
};

const remedies: Partial<Record<FaultKind, string>> = {
  no_quota: "Add credit with the provider, or use another key.",
  unknown_model: "Check the model's name, and the base URL, which usually ends in /v1.",
  context: "Use a model or a server setting with a larger context.",
};

let clientModule: Promise<typeof import("./openai-client")> | undefined;

export function culpritOf({ network }: Caller, { role, model }: Player): Culprit {
  const base = webAddress(model.base_url ?? network.host.endpoint.baseUrl);
  return {
    blame: role,
    name: names[role],
    where: base ? `${model.model} at ${addressOf(base)}` : model.model,
  };
}

/** The models that have sent us to the Responses API, as OpenAI's newer ones do when they are given tools. */
const redirected = new Set<string>();

/** One reply from a model, with its provider's faults retried and its tokens counted. */
export async function askModel(caller: Caller, player: Player, prompt: Prompt) {
  const { api } = player.model;
  if (api || !prompt.tools?.length) return askThrough(apis[api ?? "chat"], caller, player, prompt);
  const { where = "" } = culpritOf(caller, player);
  if (redirected.has(where)) return askThrough(responses, caller, player, prompt);
  return askThrough(chatCompletions, caller, player, prompt).catch((error: unknown) => {
    if (!(error instanceof Fault) || !error.message.includes("use /v1/responses")) throw error;
    redirected.add(where);
    return askThrough(responses, caller, player, prompt);
  });
}

async function askThrough(
  api: ModelApi,
  caller: Caller,
  player: Player,
  prompt: Prompt,
): Promise<ModelReply & { latencyMs: number }> {
  const { role, model } = player;
  // An agent's own variables are among the trial's already, under those of the test.
  const variables = role === "agent" ? player.variables : { ...player.variables, ...model.dynamic_variables };
  const url = await modelUrl(caller, model, api.path, variables);
  const headers = await modelHeaders(caller, model, url, variables);
  const dispatcher = await caller.network.dispatcher(model.base_url ? "user" : "host");
  clientModule ??= import("./openai-client");
  const { withClient } = await clientModule;

  function read(reply: Reply): ModelReply | Trouble {
    const value = readModelReply(api, reply, prompt);
    if (!(value instanceof Trouble)) return value;
    const remedy = value.kind === "bad_key" ? keyRemedy(caller, model) : remedies[value.kind];
    return new Trouble(value.kind, value.message, remedy);
  }

  const { value, latencyMs } = await makeCall(caller, {
    callee: "model",
    culprit: culpritOf(caller, player),
    url,
    timeoutMs: (model.timeout_secs ?? defaultTimeoutSecs[role]) * 1000,
    send(signal) {
      const post = (body: string) => exchange(dispatcher, { url, method: "POST", headers, body }, signal);
      return withClient(post, (client, options) => api.send(client, model, prompt, options));
    },
    read,
  });
  const isCounted = value.tokens.input + value.tokens.output > 0;
  const unreported = isCounted
    ? 0
    : Math.ceil(JSON.stringify([prompt, value.text, value.calls]).length / CHARACTERS_PER_TOKEN);
  addTokens(caller.ledger.usage[role], { calls: 1, ...value.tokens, unreported });
  return { ...value, latencyMs };
}

function readModelReply(api: ModelApi, { status, text }: Reply, prompt: Prompt): ModelReply | Trouble {
  const body = parseJson(text);
  const reply = status < 300 && !nestsDeeperThan(body, MAX_NESTING) ? api.read(body) : undefined;
  if (reply?.stopped === "content_filter") return new Trouble("content_filter", "its reply was withheld");
  if (reply) return reply;

  // Gateways that have already sent a 200 put the provider's status in the body.
  const inner = valueAt(body, "error.code");
  const failure = status < 300 && typeof inner === "number" ? inner : status;
  const error = readErrorBody(text);
  if (failure < 300) return new Trouble("unusable", `not a model's reply: ${error.message}`);
  return new Trouble(
    classifyError(failure, error, Boolean(prompt.format)),
    `HTTP ${failure} ${error.message}`,
  );
}
