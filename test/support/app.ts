import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openServer } from "#cli/serve/open-server";
import { openStore } from "#local/open-store";
import { readServerSettings } from "#service/server/settings";
import { cleanEnvironment, type Environment, type Workspace, workspace } from "./rehearse";
import { type Client, clientOf, TEST_KEY } from "./server";

export interface App extends Client {
  /** The store is in its `.rehearse`, where the CLI finds it. */
  space: Workspace;
}

/**
 * The API and its workers in this process, on SQLite and a loopback port, until the current test ends. `startServer`
 * costs many times as much, and is for tests of the command's flags, output and signals, and of the dashboard.
 */
export async function startApp(environment: Environment = {}): Promise<App> {
  const space = workspace();
  const directory = join(space.directory, ".rehearse");
  const settings = readServerSettings(
    cleanEnvironment({
      REHEARSE_API_KEY: TEST_KEY,
      REHEARSE_SECRET_KEY: "k".repeat(32),
      REHEARSE_ALLOW_PRIVATE_ADDRESSES: "true",
      ...environment,
    }),
  );
  // Hono's Node adapter replaces these two, and later test files share this process.
  const { Request, Response } = globalThis;
  const store = openStore(directory);
  const address = { host: "127.0.0.1", port: 0 };
  const server = await openServer({
    directory,
    table: store.table,
    settings,
    address,
    reportFault: console.error,
  });
  onTestFinished(async () => {
    await server.close();
    store.close();
    Object.defineProperties(globalThis, { Request: { value: Request }, Response: { value: Response } });
  });
  return { ...clientOf(server.url, TEST_KEY), space };
}
