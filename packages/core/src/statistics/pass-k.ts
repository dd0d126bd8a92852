/**
 * pass^k for k = 1, 2, ...: the chance that k trials of a test all pass, averaged over tests. The estimator is
 * C(passes, k) / C(trials, k) (Yao et al. 2024, tau-bench). Tests with no graded trial are left out, and k ends
 * at the fewest trials that any other test has, so that every entry averages the same tests.
 */
export function passK(tests: { passed: number; failed: number }[]): number[] {
  const graded = tests.filter(({ passed, failed }) => passed + failed > 0);
  if (graded.length === 0) return [];
  const longest = graded.reduce((fewest, { passed, failed }) => Math.min(fewest, passed + failed), Infinity);

  const sums = new Array<number>(longest).fill(0);
  for (const { passed, failed } of graded) {
    let allPass = 1;
    for (let drawn = 0; drawn < Math.min(longest, passed); drawn++) {
      allPass *= (passed - drawn) / (passed + failed - drawn);
      sums[drawn] = (sums[drawn] ?? 0) + allPass;
    }
  }
  return sums.map((sum) => sum / graded.length);
}
