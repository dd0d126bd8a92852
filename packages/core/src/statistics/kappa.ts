import { Z_95 } from "./wilson";

/** Two raters' pass or fail verdicts on the same cases, by which of them said pass. */
export interface Agreement {
  both: number;
  onlyFirst: number;
  onlySecond: number;
  neither: number;
}

/**
 * Cohen's kappa, with the large-sample 95% interval of Fleiss, Cohen and Everitt (1969). It is null when both
 * raters gave one and the same verdict throughout. That interval has no width when they always agree or always
 * disagree, or when one never varies, so it is null then.
 */
export function cohensKappa(table: Agreement): { value: number; interval: [number, number] | null } | null {
  const cases = table.both + table.onlyFirst + table.onlySecond + table.neither;
  const share = (count: number) => count / cases;
  const first = share(table.both + table.onlyFirst);
  const second = share(table.both + table.onlySecond);
  const chance = first * second + (1 - first) * (1 - second);
  if (!(chance < 1)) return null;

  const value = (share(table.both + table.neither) - chance) / (1 - chance);
  const rest = 1 - value;
  const agreeing =
    share(table.both) * (1 - (first + second) * rest) ** 2 +
    share(table.neither) * (1 - (2 - first - second) * rest) ** 2;
  const disagreeing =
    rest ** 2 *
    (share(table.onlyFirst) * (second + 1 - first) ** 2 +
      share(table.onlySecond) * (first + 1 - second) ** 2);
  const variance = (agreeing + disagreeing - (value - chance * rest) ** 2) / (cases * (1 - chance) ** 2);
  if (variance < 1e-12) return { value, interval: null };
  const margin = Z_95 * Math.sqrt(variance);
  return { value, interval: [Math.max(-1, value - margin), Math.min(1, value + margin)] };
}
