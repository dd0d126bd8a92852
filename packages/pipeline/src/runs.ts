import type { JsonObject } from "#core/data/json";
import { valueAt } from "#core/data/json";
import type { Counts, Verdict } from "#core/results/outcomes";
import type { Stop } from "#core/results/report";
import type { Plan } from "#core/runs/plan";
import type { Key, Table } from "./ports";
import { readAll, recordsOf, updateRecord } from "./records";

export interface Run {
  id: string;
  name?: string;
  /** Epoch milliseconds. */
  created_at: number;
  /** Runs that share the id share a history and cluster titles. */
  agent: { id: string; name: string };
  purpose?: Plan["purpose"];
  /** Each test is repeated until it is decided, so its rates are those of a stopped sample. */
  sequential?: true;
  /** It was asked to pass the regression gate, whether or not it found a baseline. */
  gated?: boolean;
  environment?: string;
  tests: number;
  /** As first queued. A sequential rule adds more. */
  trials: number;
  /** How many summary items it has. */
  blocks: number;
  /** On the embedded store, the only process that may work on it. */
  owner?: string;
  /** Whatever its starter wants to find again, such as the suite's path or the commit. */
  origin: JsonObject;
  stop?: Stop;
  /** Set once, when the run finishes. */
  result?: {
    finished_at: number;
    verdict: Verdict;
    totals: Counts;
    /** Its comparison with a baseline found a fall, confirmed or not, whatever its own gate said. */
    maybe_worse?: true;
    /** The extra trials, if there were any. */
    follow_up?: Counts;
    tokens: number;
    /** The key of its blob. */
    report: string;
  };
}

/** Lists a run for the sweep from before it is written until all that follows from its end is done. */
export interface ActiveRun {
  /** The number of finished trials at the last look, and since when it has stood there. */
  finished: number;
  since: number;
  /** Repairs made since then. */
  repairs: number;
  /** When the number was last seen to rise. */
  movedAt?: number;
  /** A sample of its trials was queued again. */
  probed?: boolean;
}

/** The run from which a resubmission's trials were picked. */
export function parentRunOf({ origin }: Run): string | undefined {
  const parent = valueAt(origin, "invocation.parent_run_id");
  return typeof parent === "string" ? parent : undefined;
}

export const runKey = (id: string): Key => ({ partition: "runs", sort: id });
export const activeKey = (id: string): Key => ({ partition: "active-runs", sort: id });

export async function getRun(table: Table, id: string): Promise<Run | undefined> {
  return (await recordsOf<Run>(table).get(runKey(id)))?.data;
}

/** Newest first, from past the run `after`. Calibrations test the judge and not an agent, so they are left out. */
export async function* listRuns(table: Table, after?: string): AsyncGenerator<Run> {
  const query = { partition: runKey("").partition, descending: true, after, limit: 100 };
  for await (const { data } of readAll(recordsOf<Run>(table), query))
    if (data.purpose !== "calibration") yield data;
}

export function listActiveRuns(table: Table) {
  return readAll(recordsOf<ActiveRun>(table), { partition: activeKey("").partition });
}

/** `change` returns undefined to leave the run as it is. */
export async function updateRun(
  table: Table,
  id: string,
  change: (run: Run) => Run | undefined,
): Promise<Run | undefined> {
  return (await updateRecord(recordsOf<Run>(table), runKey(id), (run) => run && change(run)))?.data;
}
