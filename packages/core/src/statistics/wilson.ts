export const Z_95 = 1.959963984540054;

/** Wilson's 95% score interval for a proportion (Wilson 1927). Null without trials. */
export function wilsonInterval(successes: number, trials: number): [number, number] | null {
  if (trials === 0) return null;
  const squared = Z_95 ** 2;
  const centre = (successes + squared / 2) / (trials + squared);
  const margin =
    (Z_95 * Math.sqrt((successes * (trials - successes)) / trials + squared / 4)) / (trials + squared);
  return [successes === 0 ? 0 : centre - margin, successes === trials ? 1 : centre + margin];
}
