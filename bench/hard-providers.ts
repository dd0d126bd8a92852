import type { Row } from "./measure";
import { type ModelBehaviour, withModel } from "./model-process";
import { judgedSuite, setup, timeRun } from "./suites";

const PER_SECOND = 50;
/** 1,000 calls, of which the first 50 need not wait. */
const FLOOR_SECONDS = (1000 - PER_SECOND) / PER_SECOND;

function underLimit(label: string, behaviour: ModelBehaviour): Promise<Row> {
  return withModel(behaviour, async ({ environment, traffic }) => {
    const { seconds, report } = await timeRun(judgedSuite(100, 5), environment);
    const { calls, refused } = await traffic();
    const [over, share] = [seconds / FLOOR_SECONDS - 1, refused / calls];
    return {
      workload: `500 judged trials under 50 requests a second, no flags: ${label}`,
      measured: `${seconds.toFixed(1)} s, ${(over * 100).toFixed(0)}% over; ${(share * 100).toFixed(1)}% refused; ${report.totals.passed} passed`,
      baseline: `floor ${FLOOR_SECONDS} s`,
      target: "10% over, under 5% refused, none lost",
      met: over <= 0.1 && share < 0.05 && report.totals.passed === 500,
    };
  });
}

export async function rateLimits(): Promise<Row[]> {
  const limit = (kind: "bucket" | "window", retryAfter: boolean) => ({
    perSecond: PER_SECOND,
    kind,
    retryAfter,
  });
  return [
    await underLimit("token bucket, bare 429s", { limit: limit("bucket", false) }),
    await underLimit("token bucket, `Retry-After`, 200 ms model", {
      limit: limit("bucket", true),
      delayMs: 200,
    }),
    await underLimit("fixed window, `Retry-After`", { limit: limit("window", true) }),
    await underLimit("fixed window, bare 429s, 200 ms model", {
      limit: limit("window", false),
      delayMs: 200,
    }),
  ];
}

export function faultyModel(): Promise<Row[]> {
  return withModel({ faults: { errors: 0.05, hangs: 0.01 } }, async ({ environment }) => {
    const { seconds, report } = await timeRun(judgedSuite(200, 5), environment);
    const { passed, failed, errored } = report.totals;
    const row = {
      workload: "1,000 judged trials, no flags; 5% of calls answer 500 and 1% hang",
      measured: `${passed} passed, ${failed} failed, ${errored} errored; ${report.retries} retries; ${seconds.toFixed(1)} s`,
      target: "no false failure, none lost",
      met: passed === 1000 && report.retries > 0,
    };
    return [row];
  });
}

export function simulation(): Promise<Row[]> {
  return withModel({}, async ({ environment, traffic }) => {
    const test = {
      name: "several orders",
      simulation_scenario: "You have five orders on their way, and ask about each in turn.",
      success_conditions: ["Answers every question.", "Stays polite."],
    };
    const { report } = await timeRun({ ...setup, tests: [test] }, environment);
    const { calls, bytes } = await traffic();
    const row = {
      workload: "One 5-turn simulation",
      measured: `${calls} calls, ${(bytes / 1000).toFixed(1)} KB sent`,
      target: "11 calls, 20 KB",
      met: report.tokens.agent.calls === 5 && calls <= 11 && bytes <= 20_000,
    };
    return [row];
  });
}
