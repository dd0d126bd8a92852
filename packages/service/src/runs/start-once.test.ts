import { expect, test } from "vitest";
import { loadPlan } from "#pipeline/plans-and-reports";
import type { Ports } from "#pipeline/ports";
import { listRuns, type Run } from "#pipeline/runs";
import { embeddedBackend } from "#test/embedded-backend";
import { planOf } from "#test/scripted-engine";
import type { Context } from "../context";
import { SecretStore } from "../secrets/secret-store";
import { readServerSettings } from "../server/settings";
import { startOnce } from "./start-once";

const settings = readServerSettings({ REHEARSE_SECRET_KEY: "k".repeat(32) });

/** A process that dies at its `last` write, just before it or just after. */
function processOn({ table, blobs, queue }: Ports, last = Infinity, isAfter = false) {
  let writes = 0;
  const mortal =
    <Input extends unknown[], Output>(write: (...input: Input) => Promise<Output>) =>
    async (...input: Input) => {
      const number = ++writes;
      if (number < last) return write(...input);
      if (number === last && isAfter) await write(...input);
      throw new Error("The process died.");
    };
  const services = {
    table: { ...table, put: mortal(table.put), delete: mortal(table.delete) },
    blobs: { ...blobs, put: mortal(blobs.put) },
    queue: { send: mortal(queue.send.bind(queue)) },
    now: Date.now,
  };
  const context: Context = {
    services,
    settings,
    secrets: new SecretStore(table, settings.secretKey),
    reportFault() {},
  };
  return context;
}

const start = (context: Context, tests: number, key?: string) =>
  startOnce(context, key ? { key } : undefined, async () => ({
    plan: planOf(tests, 1),
    agent: { id: "agent", name: "Agent" },
    origin: {},
  }));

async function runsIn({ table }: Ports): Promise<Run[]> {
  const runs = [];
  for await (const run of listRuns(table)) runs.push(run);
  return runs;
}

const crashes = [1, 2, 3, 4, 5, 6, 7].flatMap((write) =>
  [false, true].map((isAfter) => ({ write, isAfter })),
);

test.each(crashes)(
  "repeats after a crash at write $write (done: $isAfter) make one whole run",
  async (crash) => {
    const ports = embeddedBackend();
    await start(processOn(ports, crash.write, crash.isAfter), 1, "key").catch(() => {});
    // The library has changed meanwhile, so each repeat would make a different plan.
    const repeats = await Promise.all([2, 3].map((tests) => start(processOn(ports), tests, "key")));

    const [run, ...others] = await runsIn(ports);
    expect(others).toEqual([]);
    expect(repeats.map(({ id }) => id)).toEqual([run?.id, run?.id]);
    expect((await loadPlan(ports.blobs, run?.id ?? "")).tests).toHaveLength(run?.tests ?? 0);
  },
);

test.each(crashes)(
  "a start with a fault at write $write (done: $isAfter) fails only if it made no run",
  async (crash) => {
    const ports = embeddedBackend();
    const answer = await start(processOn(ports, crash.write, crash.isAfter), 1).catch(() => undefined);
    expect(await runsIn(ports)).toEqual(answer ? [answer] : []);
  },
);
