import { type Comparable, comparableSchema, whyIncomparable } from "#core/comparisons/comparable";
import type { Baseline } from "#core/runs/plan";
import type { Store } from "#pipeline/ports";
import type { Run } from "#pipeline/runs";
import { invalidField } from "../refusal";
import { detailsOf } from "../runs/details";
import { findRun, finishedReport } from "../runs/find-run";
import type { RunTestsBody } from "../schemas/runs";
import { latestBaseline } from "./latest-baseline";

/** A report, or that of a run's id, as one side of a comparison. `field` is where the request gave it. */
export async function readComparable(
  store: Store,
  given: string | Comparable,
  field: string,
): Promise<Comparable> {
  const report = typeof given === "string" ? await finishedReport(store, await findRun(store, given)) : given;
  const fault = whyIncomparable(report);
  if (fault) throw invalidField(field, `${field}: ${fault}`);
  return report;
}

export async function findBaseline(
  store: Store,
  { agent, mainBranch, testIds }: { agent: string; mainBranch: string; testIds: string[] },
  { baseline, gate, environment }: Pick<RunTestsBody, "baseline" | "gate" | "environment">,
): Promise<Baseline | undefined> {
  if (gate && !baseline)
    throw invalidField("baseline", 'The gate "regression" needs a baseline: a run, or "latest".');
  if (!baseline) return undefined;
  const isOfAgent = (run: Run) => {
    const { branch_id, is_draft } = detailsOf(run);
    return run.agent.id === agent && branch_id === mainBranch && !is_draft;
  };
  const report =
    baseline === "latest"
      ? await latestBaseline(store, {
          testIds,
          environment: environment ?? undefined,
          isOfAgent,
          isGate: Boolean(gate),
        })
      : await readComparable(store, baseline, "baseline");
  return report && { report: comparableSchema.parse(report), is_gate: gate === "regression" };
}
