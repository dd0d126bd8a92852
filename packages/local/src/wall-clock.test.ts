import { describe, expect, it, onTestFinished, vi } from "vitest";
import { RunWatch } from "#pipeline/run-watch";
import { updateRun } from "#pipeline/runs";
import { createRun } from "#pipeline/start-run";
import { embeddedBackend } from "#test/embedded-backend";
import { scratchDirectory } from "#test/scratch";
import { planOf } from "#test/scripted-engine";
import { Database } from "./database";
import { SqliteQueue } from "./sqlite-queue";

const DAY_MS = 86_400_000;

describe.each([
  ["back", -DAY_MS],
  ["forward", DAY_MS],
])("when the wall clock steps %s", (_name, stepMs) => {
  const step = () => vi.setSystemTime(Date.now() + stepMs);

  it("the queue holds a message for its delay, no more and no less", async () => {
    vi.useFakeTimers({ toFake: ["Date", "performance", "setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const database = new Database(scratchDirectory());
    const queue = new SqliteQueue(database, "a");
    await queue.send([{ body: "later", group: "g", delayMs: 5000 }]);
    step();
    expect(queue.receive()).toBeUndefined();
    vi.advanceTimersByTime(5000);
    expect(queue.receive()?.body).toBe("later");
    database.close();
  });

  it("a worker still learns that its run was cancelled", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const services = { ...embeddedBackend(), now: () => Date.now() };
    const run = await createRun(services, { plan: planOf(1, 1), agent: { id: "a", name: "a" }, origin: {} });
    const watch = new RunWatch(services);
    const isStopped = () => watch.during(run.id, async (signal) => signal.aborted);
    expect(await isStopped()).toBe(false);
    await updateRun(services.table, run.id, (latest) => ({
      ...latest,
      stop: { reason: "cancelled", message: "" },
    }));
    step();
    expect(await isStopped()).toBe(true);
  });
});
