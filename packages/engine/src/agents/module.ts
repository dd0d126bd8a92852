import type { AgentOf } from "#core/agents/schema";
import { isObject, parseJson } from "#core/data/json";
import { LARGEST_REPLY_MB, type Reply } from "../calls/exchange";
import { makeCall } from "../calls/make-call";
import { FailedAttempt, messageOf, Restart } from "../fault";
import type { Host } from "../host";
import type { LiveTrial } from "../live-trial";
import { defaultTimeoutSecs } from "../models/ask-model";
import type { AgentInput } from "./agent-function";
import type { Connector } from "./connector";
import { LentTools } from "./lent-tools";
import { failureOf, partsOfWhole, readingOf, readOwnReply } from "./own-reply";
import { requestValues } from "./own-request";
import type { AgentReply } from "./session";

type ModuleAgent = AgentOf<"module">;

/** A function in the user's own code, called in this process. */
export const connectModule: Connector<ModuleAgent> = (agent, trial) => ({ reply: () => ask(agent, trial) });

async function ask(agent: ModuleAgent, trial: LiveTrial): Promise<AgentReply> {
  const { caller } = trial;
  const tools = new LentTools(trial);
  const memory = { mayHoldMessage: false };
  const { value, latencyMs } = await makeCall(caller, {
    callee: "agent",
    culprit: { blame: "agent", name: "The agent", where: agent.file },
    url: new URL("module:"),
    timeoutMs: (agent.timeout_secs ?? defaultTimeoutSecs.agent) * 1000,
    send(signal) {
      // This is a retry after a 429, and the function may have kept the message that it failed on.
      if (memory.mayHoldMessage) throw new Restart();
      // Code in this process cannot be stopped, only asked to stop and left behind.
      const abandoned = new Promise<FailedAttempt>((resolve) => {
        signal.addEventListener("abort", () =>
          resolve(new FailedAttempt("timeout", "the call was abandoned")),
        );
      });
      return Promise.race([tools.failure, invoke(agent, trial, { tools, memory }, signal), abandoned]);
    },
    read({ text }) {
      const reading = readingOf(trial, agent.tool_calls);
      const parts = partsOfWhole(parseJson(text), reading);
      const reply = "flaw" in parts ? parts : readOwnReply(parts, reading, tools.calls);
      const remedy =
        'Return all that reaches the user as text or in "message", and its calls in "tool_calls". Leave out a part that is neither, nor a failure.';
      return "flaw" in reply ? failureOf(reply, text, reply.remedy ?? remedy) : reply;
    },
  });
  tools.close();
  caller.ledger.usage.agent.calls += 1;
  return { ...value, ranCalls: [...tools.calls, ...(value.ranCalls ?? [])], latencyMs };
}

const loaded = new WeakMap<ModuleAgent, Promise<unknown>>();

async function load(agent: ModuleAgent, host: Host): Promise<unknown> {
  if (!host.loadModule)
    throw new Error("a module agent runs only in a local run. Serve it over http instead");
  const exported = await host.loadModule(agent.file);
  return isObject(exported) || typeof exported === "function"
    ? Reflect.get(exported, agent.export ?? "default")
    : undefined;
}

/** JSON would write each of these as `{}`, which hides what it holds. */
function keepContents(key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Error) return { error: value.message || value.name };
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Promise || Symbol.asyncIterator in value) {
    const place = key ? ` at "${key}"` : "";
    throw new FailedAttempt(
      "unusable",
      `it holds a promise or a stream${place}`,
      "Wait for all of it before returning.",
    );
  }
  return key === "" && isObject(value) ? withGetters(value) : value;
}

/** A class keeps its getters where JSON does not look. */
function withGetters(instance: object): object {
  const fields = { ...instance };
  let owner = Object.getPrototypeOf(instance);
  for (; owner && Object.getPrototypeOf(owner); owner = Object.getPrototypeOf(owner)) {
    for (const [key, { get }] of Object.entries(Object.getOwnPropertyDescriptors(owner)))
      if (get) Reflect.set(fields, key, Reflect.get(instance, key));
  }
  return fields;
}

async function invoke(
  agent: ModuleAgent,
  trial: LiveTrial,
  { tools, memory }: { tools: LentTools; memory: { mayHoldMessage: boolean } },
  signal: AbortSignal,
): Promise<Reply | FailedAttempt> {
  const loading = loaded.get(agent) ?? load(agent, trial.caller.network.host);
  loaded.set(agent, loading);
  const respond = await loading.catch((error) => new FailedAttempt("missing", messageOf(error)));
  if (respond instanceof FailedAttempt) return respond;
  if (typeof respond !== "function") {
    const remedy = "Export the agent's function by default, or name it in export.";
    return new FailedAttempt("missing", `its ${agent.export ?? "default"} export is not a function`, remedy);
  }

  const { message, messages, conversation_id, variables } = requestValues(trial);
  const input: AgentInput = {
    message,
    messages,
    // A function that never asks which conversation this is cannot keep one.
    get conversation_id() {
      memory.mayHoldMessage = true;
      return conversation_id;
    },
    variables: structuredClone(await trial.caller.secrets.forAgent(variables, new URL("module:"))),
    signal,
    callTool: (name, given) => tools.call(name, given, signal),
  };
  const start = performance.now();
  try {
    const text = JSON.stringify(await respond(input), keepContents) ?? "undefined";
    if (text.length > LARGEST_REPLY_MB * 2 ** 20)
      return new FailedAttempt("oversized", `the limit is ${LARGEST_REPLY_MB} MB`);
    return { status: 200, headers: {}, text, latencyMs: performance.now() - start };
  } catch (error) {
    if (error instanceof FailedAttempt) return error;
    // Providers' clients put the HTTP status on the errors that they throw.
    const limited = isObject(error) && (error.status ?? error.statusCode) === 429 && tools.calls.length === 0;
    return new FailedAttempt(limited ? "rate_limit" : "crashed", messageOf(error));
  }
}
