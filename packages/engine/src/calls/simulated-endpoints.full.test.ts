import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { noUsage } from "#core/results/trial";
import { FailedAttempt, Fault } from "../fault";
import { Secrets } from "../secrets";
import type { Reply } from "./exchange";
import { makeCall } from "./make-call";
import { type CalleeKind, Network } from "./network";

// Time is simulated, so these figures are exact, and minutes of traffic take moments.

type Answer = Pick<Reply, "status"> & Partial<Pick<Reply, "headers">>;
type Server = () => Promise<Answer>;

const wait = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const never = () => new Promise<never>(() => {});

beforeEach(() => {
  vi.useFakeTimers({ now: 1_800_000_000_337 });
  let state = 7;
  vi.spyOn(Math, "random").mockImplementation(() => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  });
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

interface Workload {
  trials: number;
  callee?: CalleeKind;
  concurrency?: number;
}

/** Runs trials of two calls each, as many at a time as the network has capacity for. */
async function run(server: Server, { trials, callee = "model", concurrency }: Workload) {
  const host = { endpoint: { baseUrl: "" }, resolveSecret: never, concurrency };
  const network = new Network(host);
  const { signal } = new AbortController();
  const start = Date.now();
  const tally = { calls: 0, refused: 0, retries: 0, peak: 0, seconds: 0, faults: [] as Fault[] };
  let open = 0;

  async function send(abort: AbortSignal): Promise<Reply | FailedAttempt> {
    const sentAt = performance.now();
    tally.calls += 1;
    tally.peak = Math.max(tally.peak, ++open);
    const aborted = new Promise<void>((resolve) => abort.addEventListener("abort", () => resolve()));
    const answer = await Promise.race([wait(1 + Math.floor(Math.random() * 6)).then(server), aborted]);
    open -= 1;
    if (answer?.status === 429) tally.refused += 1;
    if (!answer) return new FailedAttempt("timeout", "abandoned");
    return { headers: {}, ...answer, text: "", latencyMs: performance.now() - sentAt };
  }

  async function trial() {
    const ledger = { usage: noUsage(), retries: 0 };
    const window = { start, end: Number.POSITIVE_INFINITY };
    for (const _call of ["agent", "judge"]) {
      await makeCall(
        { network, signal, ledger, window, secrets: new Secrets(host, {}) },
        {
          callee,
          culprit: { blame: "agent", name: "The agent" },
          url: new URL("http://127.0.0.1:1"),
          timeoutMs: 60_000,
          send,
          read: ({ status }) =>
            status === 200 || new FailedAttempt(status === 429 ? "rate_limit" : "server_error", ""),
        },
      );
    }
    tally.retries += ledger.retries;
  }

  let started = 0;
  let underWay = 0;
  function topUp() {
    tally.seconds = (Date.now() - start) / 1000;
    while (started < trials && underWay < (concurrency ?? (network.capacity() || 4))) {
      if (tally.faults.some((fault) => fault.fatal)) return;
      started += 1;
      underWay += 1;
      trial()
        .catch((error) => tally.faults.push(error))
        .then(() => {
          underWay -= 1;
          topUp();
        });
    }
  }
  topUp();
  while (underWay > 0) await vi.advanceTimersToNextTimerAsync();
  expect(tally.faults.filter((fault) => !(fault instanceof Fault))).toEqual([]);
  return tally;
}

const after =
  (latencyMs: () => number): Server =>
  () =>
    wait(latencyMs()).then(() => ({ status: 200 }));

/** Log-normal with sigma 0.5, by the Box-Muller method. */
function wandering(medianMs: number): number {
  const normal = Math.sqrt(-2 * Math.log(Math.random())) * Math.cos(2 * Math.PI * Math.random());
  return medianMs * Math.exp(normal / 2);
}

function tokenBucket(perSecond: number, burst: number): () => boolean {
  let tokens = burst;
  let filledAt = Date.now();
  return () => {
    tokens = Math.min(burst, tokens + ((Date.now() - filledAt) * perSecond) / 1000);
    filledAt = Date.now();
    if (tokens < 1) return false;
    tokens -= 1;
    return true;
  };
}

function fixedWindow(allowance: number, origin: number, lengthMs = 1000): () => boolean {
  const counts = new Map<number, number>();
  return () => {
    const window = Math.floor((Date.now() - origin) / lengthMs);
    counts.set(window, (counts.get(window) ?? 0) + 1);
    return (counts.get(window) ?? 0) <= allowance;
  };
}

function slidingWindow(allowance: number): () => boolean {
  const admitted: number[] = [];
  return () => Date.now() - (admitted.at(-allowance) ?? 0) >= 1000 && admitted.push(Date.now()) > 0;
}

function limited(admits: () => boolean, latencyMs: number, headers = {}): Server {
  return async () => (admits() ? after(() => latencyMs)() : { status: 429, headers });
}

/** Serves `slots` requests at a time, and queues the rest. */
function queueing(slots: number, serviceMs: number): Server {
  const freeAt = Array.from({ length: slots }, () => 0);
  return () => {
    freeAt.sort((a, b) => a - b);
    const doneAt = Math.max(Date.now(), freeAt.shift() ?? 0) + serviceMs;
    freeAt.push(doneAt);
    return after(() => doneAt - Date.now())();
  };
}

describe("an endpoint with room to spare", () => {
  it("gets 1,000 trials at 200 ms as fast as 100 at once would", async () => {
    expect(
      (
        await run(
          after(() => 200),
          { trials: 1000 },
        )
      ).seconds,
    ).toBeLessThan(4);
  });

  it("is not mistaken for a queue when its latency wanders", async () => {
    // At 100 at once, a mean of 227 ms makes 4.5 s.
    expect(
      (
        await run(
          after(() => wandering(200)),
          { trials: 1000 },
        )
      ).seconds,
    ).toBeLessThan(4.5 * 1.5);
  });

  it("is not starved after it slows down by itself", async () => {
    const slowFrom = Date.now() + 500;
    const { seconds } = await run(
      after(() => (Date.now() < slowFrom ? 100 : 1000)),
      { trials: 1000 },
    );
    // At 100 at once, 20 s.
    expect(seconds).toBeLessThan(20 * 1.5);
  });

  it("gets exactly the concurrency that was asked for", async () => {
    const { peak, seconds } = await run(
      after(() => 198),
      { trials: 300, concurrency: 30 },
    );
    expect(peak).toBe(30);
    expect(seconds).toBeCloseTo(4, 0);
  });

  it("gets at most 8 calls at once when it is the user's own agent", async () => {
    expect(
      (
        await run(
          after(() => 200),
          { trials: 100, callee: "agent" },
        )
      ).peak,
    ).toBe(8);
  });
});

describe("a limit of 50 requests a second", () => {
  const limits = {
    "a bucket of 50": { floor: 19, make: () => tokenBucket(50, 50) },
    "a bucket of 10": { floor: 19.8, make: () => tokenBucket(50, 10) },
    "a window from the first call": { floor: 19, make: () => fixedWindow(50, Date.now()) },
    "a window on the clock": { floor: 19, make: () => fixedWindow(50, 0) },
  };
  for (const [name, { floor, make }] of Object.entries(limits)) {
    it.each([
      [1, {}],
      [1, { "retry-after": "1" }],
      [50, { "retry-after": "1" }],
      [200, {}],
      [200, { "retry-after": "1" }],
    ])(`is met within a tenth of the floor by ${name}, at %i ms with %j`, async (latencyMs, headers) => {
      const { seconds, refused, calls, faults } = await run(limited(make(), latencyMs, headers), {
        trials: 500,
      });
      expect(faults).toEqual([]);
      expect(seconds).toBeLessThan((floor + latencyMs / 1000) * 1.1);
      expect(refused / calls).toBeLessThan(0.05);
    });
  }

  // Time lost in the first second is never made up here, which costs a slow model a little over a tenth.
  it.each([
    [1, 1.1],
    [50, 1.1],
    [200, 1.12],
  ])("in a sliding window, at %i ms, takes under %f times the floor", async (latencyMs, factor) => {
    const server = limited(slidingWindow(50), latencyMs, { "retry-after": "1" });
    const { seconds, refused, calls } = await run(server, { trials: 500 });
    expect(seconds).toBeLessThan((19 + latencyMs / 1000) * factor);
    expect(refused / calls).toBeLessThan(0.05);
  });
});

describe("other limits", () => {
  it.each([
    { perMinute: 500, trials: 1000, floor: 180 },
    { perMinute: 20, trials: 40, floor: 180 },
  ])("$perMinute requests a minute delay trials and lose none", async ({ perMinute, trials, floor }) => {
    const server = limited(tokenBucket(perMinute / 60, perMinute), 1000, { "retry-after": "1" });
    const { seconds, faults } = await run(server, { trials });
    expect(faults).toEqual([]);
    expect(seconds).toBeLessThan(floor * 1.15);
  });

  it("lowers a concurrency that was asked for, when calls past 5 at once are refused", async () => {
    let open = 0;
    const server: Server = async () => {
      if (open === 5) return { status: 429 };
      open += 1;
      await wait(500);
      open -= 1;
      return { status: 200 };
    };
    const { seconds, refused, faults } = await run(server, { trials: 200, concurrency: 50 });
    expect(faults).toEqual([]);
    expect(refused).toBeLessThan(120);
    expect(seconds).toBeLessThan(40 * 1.5);
  });

  it("keeps above 20 calls a second when 5% of calls are refused at random", async () => {
    const { seconds } = await run(
      limited(() => Math.random() > 0.05, 200),
      { trials: 500 },
    );
    expect(seconds).toBeLessThan(1000 / 20);
  });

  it("stops the run after ten minutes in which nothing was served", async () => {
    const { seconds, faults, calls } = await run(
      limited(() => false, 0),
      { trials: 10_000 },
    );
    expect(faults[0]).toMatchObject({ fatal: true, kind: "rate_limit" });
    expect(seconds).toBeGreaterThan(590);
    expect(seconds).toBeLessThan(700);
    expect(calls).toBeLessThan(100);
  });
});

describe("a small server that queues requests", () => {
  it.each([
    { slots: 1, serviceMs: 300 },
    { slots: 4, serviceMs: 2000 },
    { slots: 1, serviceMs: 40_000 },
  ])("with $slots slots of $serviceMs ms stays busy, and no wait becomes a timeout", async (server) => {
    const { peak, seconds, retries } = await run(queueing(server.slots, server.serviceMs), { trials: 200 });
    expect(retries).toBe(0);
    expect(peak).toBeLessThanOrEqual(Math.max(8, 5 * server.slots));
    expect(seconds).toBeLessThan((1.1 * 400 * server.serviceMs) / server.slots / 1000);
  });
});

it("stops the run when the user's agent has let 20 calls in a row time out, each sent once", async () => {
  const { faults, calls } = await run(never, { trials: 10_000, callee: "agent" });
  expect(faults.findIndex((fault) => fault.fatal)).toBe(19);
  expect(calls).toBe(faults.length);
});

describe("a faulty provider", () => {
  it("loses no trial when 5% of calls answer 500 and 1% hang", async () => {
    const server: Server = async () => {
      const roll = Math.random();
      return roll < 0.01 ? never() : after(() => 50)().then(() => ({ status: roll < 0.06 ? 500 : 200 }));
    };
    const { faults, retries } = await run(server, { trials: 2000 });
    expect(faults).toEqual([]);
    expect(retries).toBeGreaterThan(200);
  });

  it("stops the run when every call has failed for two minutes", async () => {
    const { faults, seconds } = await run(async () => ({ status: 500 }), { trials: 10_000 });
    expect(faults.at(-1)?.fatal).toBe(true);
    expect(seconds).toBeLessThan(150);
  });
});

describe.each([
  ["back", -86_400_000],
  ["forward", 86_400_000],
])("a wall clock that steps %s a day", (_name, stepMs) => {
  /** Steps the clock during the 20th call, and gives the time that really passed. */
  async function runAcrossStep(server: Server, workload: Workload) {
    let calls = 0;
    const start = performance.now();
    const tally = await run(() => {
      if (++calls === 20) vi.setSystemTime(Date.now() + stepMs);
      return server();
    }, workload);
    return { ...tally, seconds: (performance.now() - start) / 1000 };
  }

  it("neither holds calls back nor times them out", async () => {
    const { faults, retries, seconds } = await runAcrossStep(
      after(() => 200),
      { trials: 50 },
    );
    expect([faults, retries]).toEqual([[], 0]);
    expect(seconds).toBeLessThan(10);
  });

  it("leaves a call that hangs its own deadline", async () => {
    let calls = 0;
    const hangsOnce: Server = () => (++calls === 20 ? never() : after(() => 200)());
    const { faults, retries, seconds } = await runAcrossStep(hangsOnce, { trials: 50 });
    expect([faults, retries]).toEqual([[], 1]);
    expect(seconds).toBeGreaterThan(60);
    expect(seconds).toBeLessThan(70);
  });
});
