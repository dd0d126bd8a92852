import type { FollowUpResult } from "../results/figures";
import type { Counts } from "../results/outcomes";
import {
  fisherDrop,
  reversed,
  type Stratum,
  sizeOf,
  stratifiedDrop,
  taroneLevel,
} from "../statistics/exact-test";
import { COLLAPSED_RATE } from "../statistics/follow-up";
import { detectableDrop, repeatsToDetect } from "../statistics/power";
import { ALPHA, type BlindSpot, type ChangeVerdict, type Comparison, type Obstacle } from "./comparison";

const DROP_WORTH_SETTLING = 0.05;

export interface Paired extends Stratum {
  before: Counts;
  after: Counts;
  /** Present when the regression gate weighed its fall further. */
  followUp?: FollowUpResult;
}

interface Drops {
  p: number;
  inSuite: boolean;
  named: Set<number>;
}

function findDrops(strata: Stratum[]): Drops {
  const singles = strata.map(fisherDrop);
  const level = taroneLevel(
    singles.map(({ floor }) => floor),
    ALPHA,
  );
  const p = stratifiedDrop(strata);
  const named = new Set(singles.flatMap((single, index) => (single.p <= level ? [index] : [])));
  return { p, inSuite: p <= ALPHA, named };
}

const found = ({ inSuite, named }: Drops) => inSuite || named.size > 0;
const ungraded = ({ errored, skipped }: Counts) => errored + skipped;

export const isGraded = ({ before, after }: Stratum) => sizeOf(before) > 0 && sizeOf(after) > 0;

/** An error is never a pass, so this is how the pair looks if every ungraded trial went the worse way. */
function atWorst({ before, after }: Paired): Stratum {
  return {
    before: { passed: before.passed + ungraded(before), failed: before.failed },
    after: { passed: after.passed, failed: after.failed + ungraded(after) },
  };
}

/** From every trial passing to all but `passed` of them failing. */
function collapse({ before, after }: Stratum, passed = 0): Stratum {
  return { before: { passed: sizeOf(before), failed: 0 }, after: { passed, failed: sizeOf(after) - passed } };
}

function verdictOf(dropped: boolean, doubtful: boolean, rose: boolean): ChangeVerdict {
  if (dropped) return "regressed";
  if (doubtful) return "inconclusive";
  return rose ? "improved" : "no_change_detected";
}

export interface Weighed extends Pick<Comparison, "verdict" | "obstacle"> {
  suite: { verdict: ChangeVerdict; p_drop: number; p_rise: number };
  /** In the order of the pairs. */
  tests: ChangeVerdict[];
}

/** It always passed and now hardly does, or its follow-up left that open. Either way it cannot be called unchanged. */
function hasOpenFall({ before, after, followUp }: Paired): boolean {
  if (followUp) return followUp === "undecided";
  return before.passed > 0 && before.failed === 0 && after.passed < COLLAPSED_RATE * sizeOf(after);
}

/** `followsUp` says that the later run played a test further if it fell, so that it shows a collapse at any size. */
export function weighChange(pairs: Paired[], followsUp: boolean): Weighed {
  const drops = findDrops(pairs);
  const rises = findDrops(pairs.map(reversed));
  const hasErrors = pairs.some(({ before, after }) => ungraded(before) + ungraded(after) > 0);
  const hidden = hasErrors ? findDrops(pairs.map(atWorst)) : drops;
  const tooFew = !followsUp && stratifiedDrop(pairs.map((pair) => collapse(pair))) > ALPHA;
  const wentUngraded = pairs.some(({ before, after }) => before.passed > 0 && sizeOf(after) === 0);

  const obstacles: [Obstacle, boolean][] = [
    ["nothing_paired", pairs.length === 0],
    ["too_many_errors", found(hidden) || wentUngraded || !pairs.some(isGraded)],
    ["baseline_never_passed", pairs.every(({ before }) => before.passed === 0)],
    ["too_few_trials", tooFew],
    ["unconfirmed_fall", pairs.some(hasOpenFall)],
    ["nothing_passed", pairs.every(({ after }) => after.passed === 0)],
  ];
  const [obstacle] = obstacles.find(([, holds]) => holds) ?? [];
  const tests = pairs.map((pair, index) =>
    verdictOf(
      drops.named.has(index) || pair.followUp === "confirmed",
      !isGraded(pair) || hidden.named.has(index) || hasOpenFall(pair),
      rises.named.has(index),
    ),
  );
  const verdict = verdictOf(
    drops.inSuite || tests.includes("regressed"),
    obstacle !== undefined,
    found(rises),
  );
  return {
    verdict,
    ...(verdict === "inconclusive" && { obstacle }),
    suite: {
      verdict: verdictOf(drops.inSuite, tooFew || hidden.inSuite, rises.inSuite),
      p_drop: drops.p,
      p_rise: rises.p,
    },
    tests,
  };
}

/** Every stratum needs graded trials on both sides. */
export function blindSpotOf(strata: Stratum[], observedDrop: number): BlindSpot {
  const suiteDrop = detectableDrop(strata);
  const drop = Math.min(Math.max(observedDrop, DROP_WORTH_SETTLING), (suiteDrop ?? 1) / 2);
  const repeats = repeatsToDetect(strata, drop);

  const typical = strata.toSorted((a, b) => sizeOf(a.after) - sizeOf(b.after))[strata.length >> 1];
  const floors = strata.map((stratum) => fisherDrop(stratum).floor).filter((floor) => floor <= ALPHA);
  const wouldBeNamed = (fallen: Stratum) => {
    const { p, floor } = fisherDrop(fallen);
    return p <= taroneLevel([...floors, floor], ALPHA);
  };
  let passed = -1;
  while (typical && wouldBeNamed(collapse(typical, passed + 1))) passed += 1;
  return {
    suite_drop: suiteDrop,
    settle: repeats === null ? null : { drop, repeats },
    single_test: typical && passed >= 0 ? { passed, of: sizeOf(typical.after) } : null,
  };
}
