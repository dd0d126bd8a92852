import { pooledSpread } from "./difference";
import { type Stratum, sizeOf } from "./exact-test";
import { Z_95 } from "./wilson";

const Z_80_POWER = 0.8416212335729143;
const MAX_REPEATS = 1000;

/** A test as the power calculation sees it. `spread` estimates rate x (1 - rate). */
interface Planned {
  rate: number;
  spread: number;
  before: number;
  after: number;
}

function plannedOf(stratum: Stratum): Planned {
  const { before, after } = stratum;
  const rate = (before.passed + after.passed) / (sizeOf(before) + sizeOf(after));
  return { rate, spread: pooledSpread(stratum), before: sizeOf(before), after: sizeOf(after) };
}

const meanRate = (tests: Planned[]) => tests.reduce((sum, { rate }) => sum + rate, 0) / tests.length;

/**
 * Whether the stratified test, at 2.5%, finds this drop in the mean pass rate 80% of the time, when every test
 * loses the same share of its passes. A normal approximation with a continuity correction.
 */
function isDetectable(tests: Planned[], drop: number): boolean {
  const kept = 1 - drop / meanRate(tests);
  if (!(kept >= 0)) return false;
  let shortfall = 0;
  let varianceIfSame = 0;
  let varianceIfDropped = 0;
  for (const { rate, spread, before, after } of tests) {
    const spreadAt = (share: number) => share * rate - share ** 2 * (rate - spread);
    const weight = (before * after) / (before + after);
    shortfall += weight * rate * (1 - kept);
    varianceIfSame += weight * spreadAt((before + kept * after) / (before + after));
    varianceIfDropped += weight ** 2 * (spread / before + spreadAt(kept) / after);
  }
  return shortfall - 0.5 >= Z_95 * Math.sqrt(varianceIfSame) + Z_80_POWER * Math.sqrt(varianceIfDropped);
}

/** The least whole number up to `most` that passes a test which, once passed, stays passed. */
function least(most: number, passes: (value: number) => boolean): number | null {
  if (most < 1 || !passes(most)) return null;
  let [failing, passing] = [0, most];
  while (passing - failing > 1) {
    const middle = (failing + passing) >> 1;
    if (passes(middle)) passing = middle;
    else failing = middle;
  }
  return passing;
}

/** The least drop, to a tenth of a point, that runs like these would show. Null when they might miss any. */
export function detectableDrop(strata: Stratum[]): number | null {
  const tests = strata.map(plannedOf);
  const tenths = least(Math.floor(meanRate(tests) * 1000), (value) => isDetectable(tests, value / 1000));
  return tenths === null ? null : tenths / 1000;
}

/** How often both runs would have to repeat each test to show this drop. Null when 1,000 would not do. */
export function repeatsToDetect(strata: Stratum[], drop: number): number | null {
  const tests = strata.map(plannedOf);
  const withRepeats = (repeats: number) =>
    tests.map((test) => ({ ...test, before: repeats, after: repeats }));
  return least(MAX_REPEATS, (repeats) => isDetectable(withRepeats(repeats), drop));
}
