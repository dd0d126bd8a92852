import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { type ServerOptions, type WebSocket, WebSocketServer } from "ws";

export interface Peer {
  socket: WebSocket;
  /** Sends each as a frame. What is not text goes as JSON. */
  say(...frames: unknown[]): void;
}

interface SocketScript {
  greet?(peer: Peer): void;
  /** `heard` is all that came on this socket, the newest last. */
  answer(peer: Peer, heard: Record<string, unknown>[]): void;
}

/** A scripted WebSocket agent on loopback, which is closed when the current test ends. */
export async function startSocketAgent({ greet, answer }: SocketScript, options: ServerOptions = {}) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, ...options });
  const handshakes: IncomingMessage[] = [];
  server.on("connection", (socket, request) => {
    handshakes.push(request);
    const heard: Record<string, unknown>[] = [];
    const say = (...frames: unknown[]) => {
      for (const frame of frames) socket.send(typeof frame === "string" ? frame : JSON.stringify(frame));
    };
    greet?.({ socket, say });
    socket.on("message", (data) => {
      heard.push(JSON.parse(String(data)));
      answer({ socket, say }, heard);
    });
  });
  await once(server, "listening");
  onTestFinished(() => {
    for (const client of server.clients) client.terminate();
    server.close();
  });
  const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}/ws`;
  return { url, handshakes, openSockets: () => server.clients.size };
}
