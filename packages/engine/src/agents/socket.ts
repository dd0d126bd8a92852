import type { Duplex } from "node:stream";
import { type Dispatcher, WebSocket } from "undici";
import { setAlarm } from "../calls/alarm";
import { failureToConnect, type HttpRequest, LARGEST_REPLY_MB, type Reply } from "../calls/exchange";
import { FailedAttempt } from "../fault";

/** How long a server has to answer our closing frame. */
const CLOSING_MS = 500;
/** The closing code of a server that has failed. */
const INTERNAL_ERROR = 1011;

export interface Frame {
  text: string;
  /** From `performance.now()`. */
  at: number;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A WebSocket whose frames are taken one at a time. */
export class Socket {
  /** Why no more frames will come. */
  ended: FailedAttempt | undefined;
  /** The server's answer to the request to connect, or why none came. */
  readonly handshake: Promise<Reply | FailedAttempt>;
  readonly #socket: WebSocket;
  readonly #closed: Promise<void>;
  #connection: Duplex | undefined;
  #frames: Frame[] = [];
  #taken = 0;
  #bytes = 0;
  #wake = () => {};

  constructor(dispatcher: Dispatcher, { url, headers }: Pick<HttpRequest, "url" | "headers">) {
    let answer: Reply | FailedAttempt | undefined;
    // A WebSocket tells neither why it could not connect, nor of cookies, and cannot be made to let go of its connection.
    const watched = dispatcher.compose(
      (dispatch) => (options, handler) =>
        dispatch(options, {
          onRequestStart: (controller, context) => handler.onRequestStart?.(controller, context),
          onRequestUpgrade: (controller, status, replyHeaders, connection) => {
            answer = { status, headers: replyHeaders, text: "", latencyMs: 0 };
            this.#connection = connection;
            handler.onRequestUpgrade?.(controller, status, replyHeaders, connection);
          },
          onResponseStart(controller, status, replyHeaders) {
            answer = { status, headers: replyHeaders, text: "", latencyMs: 0 };
            controller.abort(new Error("The server did not upgrade."));
          },
          onResponseError(controller, error) {
            answer ??= failureToConnect(error);
            handler.onResponseError?.(controller, error);
          },
        }),
    );
    const socket = new WebSocket(url.href.replace(/#.*/s, ""), {
      dispatcher: watched,
      headers: { "user-agent": "rehearse", ...headers },
    });
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.addEventListener("message", ({ data }) => this.#receive(data));
    this.#closed = new Promise((resolve) => {
      socket.addEventListener("close", ({ code, reason }) => {
        const kind = code === INTERNAL_ERROR ? "server_error" : "dropped";
        this.#end(new FailedAttempt(kind, `its socket closed with code ${code} ${reason}`.trim()));
        resolve();
      });
    });
    this.handshake = new Promise((resolve) => {
      const settle = () => resolve(answer ?? new FailedAttempt("dropped", "the handshake was cut off"));
      socket.addEventListener("open", settle);
      this.#closed.then(settle);
    });
  }

  #receive(data: string | ArrayBuffer): void {
    if (this.ended) return;
    // A frame counts for a little more than its data, so that empty ones are bounded too.
    this.#bytes += Buffer.byteLength(data) + 16;
    if (this.#bytes > LARGEST_REPLY_MB * 2 ** 20) {
      this.#end(new FailedAttempt("oversized", `the limit is ${LARGEST_REPLY_MB} MB`));
      return;
    }
    try {
      this.#frames.push({ text: typeof data === "string" ? data : utf8.decode(data), at: performance.now() });
      this.#wake();
    } catch {
      this.#end(new FailedAttempt("unusable", "it sent a frame that is not UTF-8 text"));
    }
  }

  #end(why: FailedAttempt): void {
    this.ended ??= why;
    this.#wake();
  }

  send(text: string): void {
    this.#frames = this.#frames.slice(this.#taken);
    this.#taken = 0;
    this.#bytes = 0;
    this.#socket.send(text);
  }

  /** Undefined if none comes in time, if the socket has ended, or if the signal aborts. */
  async next(withinMs: number, signal: AbortSignal): Promise<Frame | undefined> {
    if (this.#taken === this.#frames.length && !this.ended && withinMs > 0) {
      await new Promise<void>((resolve) => {
        // In a busy process, timers fire before the frames that came meanwhile are read.
        const cancel = setAlarm(signal, withinMs, () => setImmediate(resolve));
        this.#wake = () => {
          cancel();
          resolve();
        };
      });
    }
    return signal.aborted || this.#taken === this.#frames.length ? undefined : this.#frames[this.#taken++];
  }

  async close(): Promise<void> {
    this.#socket.close(1000);
    const timer = setTimeout(() => this.#connection?.destroy(), CLOSING_MS);
    await this.#closed;
    clearTimeout(timer);
    this.#connection?.destroy();
  }
}
