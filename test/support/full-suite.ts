/** Keeps `npm test` to what a machine with Node alone can run, even on one that has more. */
export function requireFullSuite(need: string): void {
  if (!process.env.REHEARSE_QUICK_SUITE) return;
  throw new Error(`A test that needs ${need} belongs to the full suite. Name its file *.full.test.ts.`);
}
