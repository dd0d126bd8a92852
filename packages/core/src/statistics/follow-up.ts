import { countOutcomes, PENDING } from "../results/outcomes";
import { fisherDrop, type Sample, sizeOf } from "./exact-test";
import type { Wave } from "./sequential";

/** What a test's fall is weighed against. */
export interface FollowUpRule {
  /** Its graded trials in the baseline. */
  before: Sample;
  /** The p-value that confirms a fall, corrected for the number of tests that might be followed. */
  level: number;
}

export type FollowUpResult = "confirmed" | "cleared" | "undecided";

export const MOST_EXTRA_TRIALS = 50;
/** Against a baseline of a trial or two, no exact test reaches its level. This many failures and no pass then do. */
const STRAIGHT_FAILURES = 50;
const RELIABLE_PERCENT = 80;
const FALL_PERCENT = 40;

/** A test that failed more often than it passed has no fall that a baseline of a few trials could show. */
export const mayBeFollowed = ({ passed, failed }: Sample) => passed > 0 && passed >= failed;

/** Ungraded trials count as failed. It is worked out in whole numbers, so that 3/5 is just 40 points below 5/5. */
function looksFallen(before: Sample, planned: string): boolean {
  const { passed, failed } = countOutcomes(planned);
  if (passed === 0) return failed > 0;
  const [earlier, later] = [sizeOf(before), planned.length];
  const fall = before.passed * later - passed * earlier;
  return 100 * before.passed >= RELIABLE_PERCENT * earlier && 100 * fall >= FALL_PERCENT * earlier * later;
}

function confirms({ before, level }: FollowUpRule, after: Sample): boolean {
  return (
    (after.passed === 0 && after.failed >= STRAIGHT_FAILURES) || fisherDrop({ before, after }).p <= level
  );
}

/**
 * Only graded trials confirm a fall. It is cleared once it could not be confirmed even if every ungraded trial and
 * every remaining one failed. `next` is the size of the next wave, and 0 when there is none.
 */
function weigh(rule: FollowUpRule, planned: string, extra: string): { result: FollowUpResult; next: number } {
  const { passed, failed } = countOutcomes(planned + extra);
  const isConfirmedBy = (failures: number) => confirms(rule, { passed, failed: failed + failures });
  const isClearedBy = (passes: number) =>
    !confirms(rule, {
      passed: passed + passes,
      failed: planned.length + MOST_EXTRA_TRIALS - passed - passes,
    });
  if (isConfirmedBy(0)) return { result: "confirmed", next: 0 };
  if (isClearedBy(0)) {
    return { result: sizeOf(countOutcomes(extra)) === extra.length ? "cleared" : "undecided", next: 0 };
  }
  const left = MOST_EXTRA_TRIALS - extra.length;
  // A wave is the fewest trials that could decide. But those that could clear at least double, to keep waves few.
  let next = 1;
  while (next < left && !isConfirmedBy(next) && (next < extra.length || !isClearedBy(next))) next += 1;
  return { result: "undecided", next: Math.min(next, left) };
}

/**
 * The latest wave of extra trials that a test's outcomes call for, if any. The first `planned` of them are its
 * planned trials. It depends on the outcomes alone, so working it out twice does no harm.
 */
export function followUpWave(rule: FollowUpRule, outcomes: string, planned: number): Wave | undefined {
  const first = outcomes.slice(0, planned);
  let wave: Wave | undefined;
  for (let to = planned; to <= outcomes.length && !outcomes.slice(0, to).includes(PENDING); to = wave.to) {
    const next = looksFallen(rule.before, first) ? weigh(rule, first, outcomes.slice(planned, to)).next : 0;
    if (next === 0) break;
    wave = { from: to, to: to + next };
  }
  return wave;
}

/** Undefined when the test does not look to have fallen. */
export function followUpResult(
  rule: FollowUpRule,
  planned: string,
  extra: string,
): FollowUpResult | undefined {
  return looksFallen(rule.before, planned) ? weigh(rule, planned, extra).result : undefined;
}
