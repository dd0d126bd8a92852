import type { AgentOf } from "#core/agents/schema";
import { textOf } from "#core/data/json";
import { fillTemplate } from "#core/text/template";
import { variablesOf } from "../assignments";
import { addressOf, exchange, type HttpRequest, type Reply } from "../calls/exchange";
import { makeCall } from "../calls/make-call";
import { readErrorBody } from "../error-body";
import { FailedAttempt, Fault, type FaultKind } from "../fault";
import type { LiveTrial } from "../live-trial";
import { defaultTimeoutSecs } from "../models/ask-model";

/** The settings of an agent that say how to reach it. */
export type Address = Pick<AgentOf<"http">, "url" | "headers" | "timeout_secs">;

const kindOfStatus: Record<number, FaultKind> = { 401: "bad_key", 429: "rate_limit" };

function refusalIn({ status, text }: Reply): FailedAttempt {
  const kind = kindOfStatus[status] ?? (status >= 500 ? "server_error" : "rejected");
  const remedy = kind === "bad_key" ? "Check the agent's headers." : undefined;
  return new FailedAttempt(kind, `HTTP ${status} ${readErrorBody(text).message}`, remedy);
}

/** One trial's requests to the user's own server, whatever protocol they speak. */
export class HttpClient {
  constructor(
    private readonly agent: Address,
    private readonly trial: LiveTrial,
  ) {}

  /** The agent's address, with its variables and secrets filled in. */
  async url(conversationId: unknown = this.trial.progress.conversationId): Promise<URL> {
    const { caller, script } = this.trial;
    const conversation_id = encodeURIComponent(textOf(conversationId ?? ""));
    const url = await caller.secrets.fillUrl(
      fillTemplate(this.agent.url, { conversation_id }),
      script.variables,
    );
    if (url) return url;
    const message = "its url must start with http:// or https://.";
    throw new Fault({ blame: "setup", name: "The agent" }, { kind: "unsendable", message });
  }

  /** Sends JSON, or a GET if there is no body, with the agent's headers. `read` is given only a success. */
  async send<Value>(
    { url, body, headers, conversationId = this.trial.progress.conversationId }: AgentRequest,
    read: (reply: Reply) => Value | FailedAttempt,
  ): Promise<{ value: Value; latencyMs: number }> {
    const { caller } = this.trial;
    const variables = { ...variablesOf(this.trial), conversation_id: textOf(conversationId ?? "") };
    const own = await caller.secrets.fillHeaders(this.agent.headers, variables, url);
    const request: HttpRequest =
      body === undefined
        ? { url, method: "GET", headers: { ...headers, ...own } }
        : {
            url,
            method: "POST",
            headers: { "content-type": "application/json", ...headers, ...own },
            body: JSON.stringify(body),
          };
    const dispatcher = await caller.network.dispatcher("user");
    return makeCall(caller, {
      callee: "agent",
      culprit: { blame: "agent", name: "The agent", where: addressOf(url) },
      url,
      timeoutMs: (this.agent.timeout_secs ?? defaultTimeoutSecs.agent) * 1000,
      send: (signal) => exchange(dispatcher, request, signal),
      read: (reply) => (reply.status < 300 ? read(reply) : refusalIn(reply)),
    });
  }
}

export interface AgentRequest {
  url: URL;
  body?: unknown;
  /** A protocol's own, in lower case. The agent's settings win over them. */
  headers?: Record<string, string>;
  /** What `{{conversation_id}}` stands for in the agent's headers, if it is not the trial's. Null is none yet. */
  conversationId?: unknown;
}
