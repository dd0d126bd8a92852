import { setTimeout as sleep } from "node:timers/promises";
import { request as send } from "undici";
import { errorSchema } from "#api/error-response";
import { parseJson } from "#core/data/json";
import { oneLine } from "#core/text/wording";
import { createDispatcher } from "#engine/calls/dispatcher";
import { failureToConnect } from "#engine/calls/exchange";
import { Refusal } from "#service/refusal";
import { variable } from "../run/host";

const REQUEST_TIMEOUT_MS = 60_000;
const LONGEST_PAUSE_MS = 5000;
/** Long enough for a server to restart or be redeployed. */
const OUTAGE_MS = 120_000;
/** A server that has never answered is more likely a wrong URL. */
const FIRST_CONTACT_MS = 3000;

type Outcome = { answer: unknown } | { outage: string };

export interface Request {
  body?: unknown;
  idempotencyKey?: string;
  /** How long to keep trying while the server cannot be reached. */
  patienceMs?: number;
}

/** Talks to a Rehearse server, and rides out its outages. Every request that it makes may safely be repeated. */
export class ServerClient {
  readonly url: string;
  readonly #key: string;
  readonly #dispatcher = createDispatcher();
  readonly #closing = new AbortController();
  #patienceMs = FIRST_CONTACT_MS;

  constructor(server: string) {
    const url = URL.parse(server);
    if (!url || !/^https?:$/.test(url.protocol)) {
      throw new Refusal("--server takes a URL that starts with http:// or https://.");
    }
    const key = variable("REHEARSE_API_KEY");
    if (!key)
      throw new Refusal("Set REHEARSE_API_KEY to a key of that server. `rehearse keys create` makes one.");
    this.url = url.origin + url.pathname.replace(/(\/v1)?\/*$/, "");
    this.#key = key;
  }

  /** Aborted by `close`. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  /** Throws a Refusal when the server refuses or stays away. Answers are our own server's, so they are not parsed. */
  async ask<Answer>(method: "GET" | "POST", path: string, request: Request = {}): Promise<Answer> {
    const giveUpAt = performance.now() + (request.patienceMs ?? this.#patienceMs);
    for (let pauseMs = 200; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      const outcome = await this.#attempt(method, path, request);
      if ("answer" in outcome) {
        this.#patienceMs = OUTAGE_MS;
        return outcome.answer as Answer;
      }
      if (performance.now() + pauseMs > giveUpAt)
        throw new Refusal(`Cannot reach ${this.url}: ${outcome.outage}.`);
      await sleep(pauseMs, undefined, { signal: this.signal });
    }
  }

  close(): void {
    this.#closing.abort();
  }

  async #attempt(
    method: string,
    path: string,
    { body, idempotencyKey, patienceMs }: Request,
  ): Promise<Outcome> {
    try {
      // It follows no redirect, as it must not: a body may hold the suite's secrets.
      const response = await send(this.url + path, {
        dispatcher: this.#dispatcher,
        method,
        headers: {
          authorization: `Bearer ${this.#key}`,
          "content-type": "application/json",
          "user-agent": "rehearse",
          ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
        },
        body: JSON.stringify(body),
        signal: AbortSignal.any([this.signal, AbortSignal.timeout(patienceMs ?? REQUEST_TIMEOUT_MS)]),
      });
      return this.#read(response.statusCode, parseJson(await response.body.text()));
    } catch (error) {
      if (error instanceof Refusal || !(error instanceof Error)) throw error;
      const { kind, message, remedy } = failureToConnect(error);
      const outage = oneLine(message.replaceAll(this.#key, "[redacted]")) || "no connection";
      if (kind !== "untrusted") return { outage };
      throw new Refusal(`Cannot trust the certificate of ${this.url}: ${outage}. ${remedy ?? ""}`.trim());
    }
  }

  #read(status: number, json: unknown): Outcome {
    if (status >= 500 || status === 408 || status === 429) return { outage: `HTTP ${status}` };
    if (status < 300 && json !== undefined) return { answer: json };
    const detail = errorSchema.safeParse(json).data?.detail;
    if (!detail) throw new Refusal(`${this.url} does not answer as a Rehearse server does (HTTP ${status}).`);
    const messages = Array.isArray(detail) ? detail.map(({ msg }) => msg) : [detail.message];
    const remedy = status === 401 || status === 403 ? " Check REHEARSE_API_KEY." : "";
    throw new Refusal(messages.map((message) => ({ message: `The server refused: ${message}${remedy}` })));
  }
}
