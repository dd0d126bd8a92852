import type { Verdict } from "../results/outcomes";
import { letterOf, PENDING } from "../results/outcomes";

/** The repetitions from `from` up to, but not including, `to`. */
export interface Wave {
  from: number;
  to: number;
}

interface Walk {
  decision?: "reliable" | "unreliable";
  /** While undecided, the passes in a row that would reach "reliable". Otherwise 0. */
  passesNeeded: number;
}

/**
 * Wald's sequential probability ratio test (Wald 1945). It reads trials in repetition order and stops at the
 * first boundary: finishing order would bias it, since failures often take longer.
 */
function walk(rule: SequentialRule, outcomes: string, ungradedPass: boolean): Walk {
  const passStep = Math.log(rule.reliable / rule.unreliable);
  const failStep = Math.log((1 - rule.reliable) / (1 - rule.unreliable));
  const upper = Math.log((1 - rule.false_fail) / rule.false_pass);
  const lower = Math.log(rule.false_fail / (1 - rule.false_pass));

  let evidence = 0;
  for (const letter of outcomes) {
    const passes = letter === letterOf.passed || (ungradedPass && letter !== letterOf.failed);
    evidence += passes ? passStep : failStep;
    if (evidence >= upper) return { decision: "reliable", passesNeeded: 0 };
    if (evidence <= lower) return { decision: "unreliable", passesNeeded: 0 };
  }
  return { passesNeeded: Math.ceil((upper - evidence) / passStep) };
}

/** A test passes only with its ungraded trials counted as failed, and fails only with them counted as passed. */
export function sequentialVerdict(rule: SequentialRule, outcomes: string): Verdict {
  if (walk(rule, outcomes, false).decision === "reliable") return "passed";
  return walk(rule, outcomes, true).decision === "unreliable" ? "failed" : "inconclusive";
}

/**
 * The latest wave that these outcomes call for. Each is the fewest trials that could reach "reliable", and starts
 * when the one before is complete. It depends on the outcomes alone, so working it out twice does no harm.
 */
export function currentWave(rule: SequentialRule, outcomes: string, cap: number): Wave {
  let wave = { from: 0, to: 0 };
  while (wave.to < cap) {
    const seen = outcomes.slice(0, wave.to);
    if (seen.length < wave.to || seen.includes(PENDING)) break;
    const size = walk(rule, seen, false).passesNeeded || walk(rule, seen, true).passesNeeded;
    if (size === 0) break;
    wave = { from: wave.to, to: Math.min(cap, wave.to + size) };
  }
  return wave;
}

/** Wald's sequential test between two pass rates, which decides how often each test is repeated. */
export interface SequentialRule {
  kind: "sequential";
  reliable: number;
  unreliable: number;
  /** The chance of calling an unreliable test reliable. */
  false_pass: number;
  /** The chance of calling a reliable test unreliable. */
  false_fail: number;
}
