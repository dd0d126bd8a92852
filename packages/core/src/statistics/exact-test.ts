export interface Sample {
  passed: number;
  failed: number;
}

/** One test's graded trials in two runs. */
export interface Stratum {
  before: Sample;
  after: Sample;
}

/** The chances of `lowest`, `lowest + 1` and so on. */
interface Distribution {
  lowest: number;
  chances: number[];
}

/** Tails lighter than this are dropped, which keeps a sum over thousands of tests narrow. */
const NEGLIGIBLE = 1e-18;

export const sizeOf = ({ passed, failed }: Sample) => passed + failed;
export const reversed = ({ before, after }: Stratum): Stratum => ({ before: after, after: before });

const logFactorials = [0];

export function logChoose(total: number, chosen: number): number {
  for (let next = logFactorials.length; next <= total; next++) {
    logFactorials.push((logFactorials[next - 1] ?? 0) + Math.log(next));
  }
  return (logFactorials[total] ?? 0) - (logFactorials[chosen] ?? 0) - (logFactorials[total - chosen] ?? 0);
}

/** If nothing changed, how many of the stratum's passes fall in the later run: the hypergeometric distribution. */
function laterPasses({ before, after }: Stratum): Distribution {
  const passes = before.passed + after.passed;
  const failures = before.failed + after.failed;
  const drawn = sizeOf(after);
  const lowest = Math.max(0, drawn - failures);
  const ways = logChoose(passes + failures, drawn);
  const chances = Array.from({ length: Math.min(drawn, passes) - lowest + 1 }, (_, offset) =>
    Math.exp(logChoose(passes, lowest + offset) + logChoose(failures, drawn - lowest - offset) - ways),
  );
  return { lowest, chances };
}

function atMost({ lowest, chances }: Distribution, value: number): number {
  const tail = chances.slice(0, Math.max(0, value - lowest + 1));
  return Math.min(
    1,
    tail.reduce((sum, chance) => sum + chance, 0),
  );
}

function trimmed({ lowest, chances }: Distribution): Distribution {
  const first = chances.findIndex((chance) => chance > NEGLIGIBLE);
  const last = chances.findLastIndex((chance) => chance > NEGLIGIBLE);
  return { lowest: lowest + first, chances: chances.slice(first, last + 1) };
}

function sumOf(a: Distribution, b: Distribution): Distribution {
  const chances = new Array<number>(a.chances.length + b.chances.length - 1).fill(0);
  for (let i = 0; i < a.chances.length; i++) {
    const chance = a.chances[i] ?? 0;
    for (let j = 0; j < b.chances.length; j++)
      chances[i + j] = (chances[i + j] ?? 0) + chance * (b.chances[j] ?? 0);
  }
  return trimmed({ lowest: a.lowest + b.lowest, chances });
}

/** Adding by halves keeps the parts narrow, so the work grows about in step with the number of tests. */
function sumOfAll(parts: Distribution[]): Distribution {
  if (parts.length <= 1) return trimmed(parts[0] ?? { lowest: 0, chances: [1] });
  const half = parts.length >> 1;
  return sumOf(sumOfAll(parts.slice(0, half)), sumOfAll(parts.slice(half)));
}

/** Fisher's exact test, one-sided: the p-value of a drop. `floor` is the least that these totals allow. */
export function fisherDrop(stratum: Stratum): { p: number; floor: number } {
  const distribution = laterPasses(stratum);
  return { p: atMost(distribution, stratum.after.passed), floor: atMost(distribution, distribution.lowest) };
}

/**
 * The exact conditional test of a common odds ratio (Birch 1964), one-sided: the p-value of a drop across all
 * strata. It is the exact form of the Cochran-Mantel-Haenszel test, and for one stratum it is Fisher's.
 */
export function stratifiedDrop(strata: Stratum[]): number {
  const observed = strata.reduce((sum, { after }) => sum + after.passed, 0);
  return atMost(sumOfAll(strata.map(laterPasses)), observed);
}

/**
 * The level at which to test each of many discrete hypotheses, so that the chance of any false alarm stays under
 * `alpha` (Tarone 1990). It is Bonferroni's, counting only the tests whose floor could reach it.
 */
export function taroneLevel(floors: number[], alpha: number): number {
  const ascending = floors.toSorted((a, b) => a - b);
  let count = 1;
  while ((ascending[count] ?? Infinity) <= alpha / count) count += 1;
  return alpha / count;
}
