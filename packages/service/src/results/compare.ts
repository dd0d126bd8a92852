import { type Comparable, whyIncomparable } from "#core/comparisons/comparable";
import { compareRuns } from "#core/comparisons/compare-runs";
import type { Comparison } from "#core/comparisons/comparison";
import type { Store } from "#pipeline/ports";
import { invalidField } from "../refusal";
import { findRun, finishedReport } from "../runs/find-run";

/** A report, or a run's id. */
export type Side = string | Comparable;

/** Reads the report of a finished run, wherever it is kept. */
export type ReadReport = (run: string) => Promise<Comparable>;

export const reportsIn =
  (store: Store): ReadReport =>
  async (id) =>
    finishedReport(store, await findRun(store, id));

/** One side of a comparison, such as a baseline. `field` is where the caller gave it. */
export async function readSide(read: ReadReport, side: Side, field: string): Promise<Comparable> {
  const report = typeof side === "string" ? await read(side) : side;
  const fault = whyIncomparable(report);
  if (fault) throw invalidField(field, `${field}: ${fault}`);
  return report;
}

export async function compareSides(
  read: ReadReport,
  sides: Record<"before" | "after", Side>,
): Promise<Comparison> {
  return compareRuns(
    await readSide(read, sides.before, "before"),
    await readSide(read, sides.after, "after"),
  );
}
