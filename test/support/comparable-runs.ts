import { type Comparable, comparableSchema } from "#core/comparisons/comparable";
import { countOutcomes } from "#core/results/outcomes";

/** A report with a test t0, t1 and so on for each string of outcomes, such as "ppfpe". */
export function runOf(outcomes: string[], changes: object = {}, ofTests: object[] = []): Comparable {
  const tests = outcomes.map((letters, index) => ({
    id: `t${index}`,
    name: `t${index}`,
    fingerprint: `content ${index}`,
    outcomes: letters,
    ...countOutcomes(letters),
    ...ofTests[index],
  }));
  return comparableSchema.parse({ run_id: "run", tests, ...changes });
}

/** A run of tests that pass at these rates. */
export function sampledRun(rates: number[], repeats: number, random: () => number): Comparable {
  return runOf(
    rates.map((rate) => Array.from({ length: repeats }, () => (random() < rate ? "p" : "f")).join("")),
  );
}
