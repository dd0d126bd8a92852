/** The median and the 95th percentile by nearest rank, so both are values that occurred. Null without values. */
export function medianAndP95(values: number[]): { median: number; p95: number } | null {
  const sorted = Float64Array.from(values).sort();
  const at = (percent: number) => sorted[Math.ceil((percent * sorted.length) / 100) - 1];
  const median = at(50);
  const p95 = at(95);
  return median === undefined || p95 === undefined ? null : { median, p95 };
}
