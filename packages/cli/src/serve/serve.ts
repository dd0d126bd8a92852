import { readFile } from "node:fs/promises";
import { createApp } from "#api/app";
import { counted } from "#core/text/wording";
import { createEngine } from "#engine/create-engine";
import { OwnerBusyError, Runner } from "#local/runner";
import { SERVER_OWNER, StoreError, type Table } from "#pipeline/ports";
import { createKey, type Keyring, listKeys } from "#service/access/keys";
import { createSignInLink } from "#service/access/sessions";
import { createNotifier } from "#service/notify/notifier";
import { Refusal } from "#service/refusal";
import { tidyStore } from "#service/retention/tidy";
import { SecretStore } from "#service/secrets/secret-store";
import { createServerHost } from "#service/server/server-host";
import { withStore } from "../results/data-directory";
import { paint, print } from "../terminal/print";
import { listen } from "./listen";
import { type ServeFlags, serveSettings } from "./serve-settings";
import { serverDirectory } from "./server-directory";

/** The dashboard's files lie beside the built command. */
const readAsset = (path: string) => readFile(new URL(`web/${path}`, import.meta.url));

let quietUntil = 0;

/** A full disk fails every write alike, so it is told once a minute, and without a stack. */
function reportFault(error: unknown): void {
  const ofStore = error instanceof StoreError;
  if (ofStore && performance.now() < quietUntil) return;
  if (ofStore) quietUntil = performance.now() + 60_000;
  console.error(new Date().toISOString(), ofStore ? error.message : error);
}

/** Resolves at the first signal. A second one ends the process at once. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = () => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

/** Tells how to get in, and makes a key if there is none. */
async function wayIn(keyring: Keyring, url: string, { signInLink }: ServeFlags): Promise<string[]> {
  const keys = await listKeys(keyring);
  const lines: string[] = [];
  let key = keys.find(({ access }) => access === "write") ?? keys[0];
  if (!key) {
    const made = await createKey(keyring.table, { name: "first key", access: "write" });
    key = made.key;
    lines.push(`Key: ${paint.bold(made.token)} (shown only now; \`rehearse keys create\` makes another)`);
  }
  if (signInLink)
    lines.push(`Sign in, once and within 10 minutes: ${await createSignInLink(keyring.table, key, url)}`);
  return lines;
}

async function serveUntilStopped(directory: string, table: Table, flags: ServeFlags): Promise<void> {
  const stopped = stopSignal();
  const settings = serveSettings(flags, directory);
  const secrets = new SecretStore(table, settings.secretKey);
  const host = createServerHost(settings, secrets);
  const engine = createEngine(host);
  const notifier = createNotifier(settings, secrets, host.dispatcher);
  const runner = await Runner.start({
    directory,
    owner: SERVER_OWNER,
    engine,
    notifier,
    sweeps: true,
    tidy: async (services, hasTime) =>
      void (await tidyStore(services, { now: services.now(), hasTime }, settings.retentionMs)),
    onError: reportFault,
  });
  try {
    const resumed = (await runner.unfinishedRuns()).length;
    const { services } = runner;
    const { draftTest } = engine;
    const context = { services, owner: SERVER_OWNER, settings, secrets, draftTest, readAsset, reportFault };
    const listener = await listen(createApp(context), flags);
    print([
      `Data: ${directory}`,
      ...(resumed > 0 ? [`Finishing ${counted(resumed, "interrupted run")}.`] : []),
      ...(await wayIn({ table, configured: settings.apiKey }, settings.publicUrl ?? listener.url, flags)),
      `Listening on ${paint.bold(listener.url)}`,
    ]);
    await stopped;
    await listener.close();
    const left = (await runner.unfinishedRuns()).length;
    print([left > 0 ? `Stopped. ${counted(left, "run")} will go on at the next start.` : "Stopped."]);
  } finally {
    await runner.close();
    await Promise.all([engine.close(), host.dispatcher.destroy()]);
  }
}

export async function serve(flags: ServeFlags): Promise<void> {
  const directory = serverDirectory(flags);
  try {
    await withStore(directory, ({ table }) => serveUntilStopped(directory, table, flags));
  } catch (error) {
    if (!(error instanceof OwnerBusyError)) throw error;
    throw new Refusal(
      `Another \`rehearse serve\` is using ${directory}. Stop it, or give this one a --data-dir.`,
    );
  }
}
