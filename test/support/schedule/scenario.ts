import type { Plan } from "#core/runs/plan";
import { MOST_EXTRA_TRIALS } from "#core/statistics/follow-up";
import { gatedPlan } from "../gated-runs";
import { planOf } from "../scripted-engine";
import type { Dice } from "./dice";

/** How likely each fault is, at each chance that it gets. */
const FAULT_RATES = {
  /** The process dies just before or just after a write. */
  crash: 0.04,
  /** A call is refused, and has no effect. */
  throttle: 0.03,
  /** A write takes effect, and its caller is told that it failed. */
  falseFailure: 0.03,
  /** A worker freezes for longer than its lease, and then carries on. */
  freeze: 0.01,
  duplicate: 0.25,
  delay: 0.2,
  lostMessage: 0.08,
  lostChange: 0.15,
  /** A message is received, and no worker can be started for it. */
  starve: 0.3,
  /** A trial runs out of time or meets a rate limit. */
  pause: 0.25,
  /** The webhook's recipient answers 500. */
  recipientDown: 0.3,
};

export type Fault = keyof typeof FAULT_RATES;

export interface Scenario {
  plan: Plan;
  rates: Partial<Record<Fault, number>>;
  cancelAfterMs?: number;
  /** How often a trial passes. By default, four times in five. */
  passRate?: number;
  /** Counts writes from 1. */
  crashAt?: { write: number; when: "before" | "after" };
  /** A trial that kills every worker that plays it, or whose message no worker ever gets to read. */
  poison?: { test: number; repetition: number; kind: "kills" | "unreadable" };
}

/** Three passes in a row decide it. */
const SEQUENTIAL = {
  kind: "sequential",
  reliable: 0.9,
  unreliable: 0.4,
  false_pass: 0.1,
  false_fail: 0.1,
} as const;
/** So high that each test has a summary item of its own. */
const SEQUENTIAL_CAP = 400;

/** Each trial's recording is its repetition, which is how the scripted engine knows what it is playing. */
export function numberedPlan(tests: number, repeat: number | "auto"): Plan {
  const plan =
    repeat === "auto" ? planOf(tests, SEQUENTIAL_CAP, { stopping: SEQUENTIAL }) : planOf(tests, repeat);
  for (const test of plan.tests) {
    test.recordings = Array.from({ length: test.repeat + MOST_EXTRA_TRIALS }, (_, number) => [
      { role: "user", text: `${number}` },
    ]);
  }
  return plan;
}

/** Under the regression gate, against a baseline in which every test passed five times. */
export function followedPlan(plan: Plan): Plan {
  return gatedPlan(
    plan,
    plan.tests.map(() => "ppppp"),
  );
}

/** Each fault is on in about half of the scenarios, since one fault can hide what another would show. */
export function drawScenario(dice: Dice, mostTests = 4): Scenario {
  const plan = numberedPlan(dice.between(1, mostTests), dice.chance(0.4) ? "auto" : dice.between(1, 5));
  if (dice.chance(0.1)) plan.max_tokens = dice.between(10, 100);
  const isGated = plan.tests.length <= 4 && dice.chance(0.3);
  return {
    plan: isGated ? followedPlan(plan) : plan,
    passRate: isGated ? dice.between(0, 8) / 10 : undefined,
    rates: Object.fromEntries(Object.entries(FAULT_RATES).filter(() => dice.chance(0.5))),
    cancelAfterMs: dice.chance(0.2) ? dice.between(0, 120_000) : undefined,
  };
}
