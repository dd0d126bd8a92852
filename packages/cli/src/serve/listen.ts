import { once } from "node:events";
import { createServer } from "node:http";
import { isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { describeError, Refusal } from "#service/refusal";

const GRACE_MS = 3000;
/** Longer than proxies and clients keep an idle connection, so that it is never we who close one under a request. */
const KEEP_ALIVE_MS = 65_000;

export interface Listener {
  url: string;
  /** Lets the requests under way finish, for a short while. */
  close(): Promise<void>;
}

export async function listen(app: Hono, { host, port }: { host: string; port: number }): Promise<Listener> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, getRequestListener(app.fetch));
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    throw new Refusal(
      error.code === "EADDRINUSE"
        ? `Port ${port} is in use on ${host}. Choose another with --port, or a free one with --port 0.`
        : `Cannot listen on ${host}, port ${port}: ${describeError(error)}.`,
    );
  });
  const address = server.address();
  const boundPort = typeof address === "object" ? address?.port : port;
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${boundPort}`,
    async close() {
      const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), "close");
      clearTimeout(cutOff);
    },
  };
}
