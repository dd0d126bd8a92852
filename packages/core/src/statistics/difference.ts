import { type Sample, type Stratum, sizeOf } from "./exact-test";
import { wilsonInterval, Z_95 } from "./wilson";

export interface Difference {
  /** The later pass rate less the earlier. */
  difference: number;
  interval: [number, number];
}

export const rateOf = (sample: Sample) => sample.passed / sizeOf(sample);

/** With Newcombe's 95% hybrid score interval (Newcombe 1998, method 10). Null when a side has no trials. */
export function rateDifference({ before, after }: Stratum): Difference | null {
  const earlier = wilsonInterval(before.passed, sizeOf(before));
  const later = wilsonInterval(after.passed, sizeOf(after));
  if (!earlier || !later) return null;
  const difference = rateOf(after) - rateOf(before);
  const below = Math.hypot(rateOf(after) - later[0], earlier[1] - rateOf(before));
  const above = Math.hypot(later[1] - rateOf(after), rateOf(before) - earlier[0]);
  return { difference, interval: [difference - below, difference + above] };
}

/** An unbiased estimate of p(1 - p), with p the stratum's pass rate over both runs. */
export function pooledSpread({ before, after }: Stratum): number {
  const trials = sizeOf(before) + sizeOf(after);
  return ((before.passed + after.passed) * (before.failed + after.failed)) / (trials * (trials - 1));
}

/**
 * The mean of the strata's differences, with a 95% interval for these very tests. Its variance is the
 * Cochran-Mantel-Haenszel one, plus that of one more flipped trial, so that two flawless runs do not claim certainty.
 * It has a continuity correction. Each stratum needs trials on both sides.
 */
export function meanDifference(strata: Stratum[]): Difference | null {
  const [first] = strata;
  if (!first || strata.length === 1) return first ? rateDifference(first) : null;
  let sum = 0;
  let variance = 0;
  let halfStep = 0;
  for (const stratum of strata) {
    const weight = 1 / sizeOf(stratum.before) + 1 / sizeOf(stratum.after);
    sum += rateOf(stratum.after) - rateOf(stratum.before);
    variance += pooledSpread(stratum) * weight;
    halfStep += weight / 2 / strata.length;
  }
  const difference = sum / strata.length;
  const margin = (Z_95 * Math.sqrt(variance + halfStep ** 2) + halfStep) / strata.length;
  return { difference, interval: [Math.max(-1, difference - margin), Math.min(1, difference + margin)] };
}
