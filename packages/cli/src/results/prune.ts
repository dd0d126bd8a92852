import { counted, grouped, oneLine } from "#core/text/wording";
import { Refusal } from "#service/refusal";
import { ageSchema } from "#service/retention/age";
import type { PrunePage } from "#service/retention/delete-runs";
import { paint, print } from "../terminal/print";
import { startTime } from "../terminal/run-heading";
import { tableLines } from "../terminal/table";
import { findDataDirectory, noRuns } from "./data-directory";
import { pagesOf } from "./stored-runs";
import { type StoreFlags, withRuns } from "./with-runs";

interface PruneFlags extends StoreFlags {
  olderThan: string;
  dryRun?: boolean;
}

const columns = [
  { heading: "Run" },
  { heading: "Started" },
  { heading: "Trials", right: true },
  { heading: "Agent" },
];

function lines(pages: PrunePage[], { olderThan, dryRun }: PruneFlags): string[] {
  const deleted = pages.flatMap((page) => page.deleted);
  const kept = pages.flatMap((page) => page.kept).map(({ id, message }) => oneLine(`Kept ${id}. ${message}`));
  if (deleted.length === 0)
    return kept.length > 0 ? [...kept, "Nothing was deleted."] : [`No run is older than ${olderThan}.`];
  const rows = deleted.map((run) => [
    oneLine(run.id),
    startTime(run.created_at_unix_secs),
    grouped(run.trials),
    oneLine(run.agent_name, 120),
  ]);
  const trials = deleted.reduce((sum, run) => sum + run.trials, 0);
  const total = `${counted(deleted.length, "run")} with ${counted(trials, "trial")}`;
  const ending = dryRun ? `Would delete ${total}. Leave out --dry-run to do it.` : `Deleted ${total}.`;
  return [...tableLines(columns, rows), "", ...kept, paint.bold(ending)];
}

export async function pruneRuns(path: string, flags: PruneFlags): Promise<void> {
  const { olderThan: older_than, dryRun: dry_run } = flags;
  const fault = ageSchema.safeParse(older_than).error?.issues[0]?.message;
  if (fault) throw new Refusal(`--older-than ${fault}.`);
  if (!flags.server && !findDataDirectory(path, flags)) return print([oneLine(noRuns(path, flags).message)]);
  const pages: PrunePage[] = [];
  try {
    await withRuns(
      flags,
      async (runs) => {
        for await (const page of pagesOf((cursor) => runs.prune({ older_than, dry_run, cursor })))
          pages.push(page);
      },
      path,
    );
  } finally {
    // What was deleted before a fault is told too.
    if (pages.length > 0) print(lines(pages, flags));
  }
}
