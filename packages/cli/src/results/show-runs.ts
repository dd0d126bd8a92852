import { grouped, oneLine } from "#core/text/wording";
import { score } from "#formats/reports/wording";
import { listRuns, type Run } from "#pipeline/runs";
import { paint, print } from "../terminal/print";
import { startTime } from "../terminal/run-heading";
import { statusWord } from "../terminal/status-word";
import { tableLines } from "../terminal/table";
import { type DataFlags, findDataDirectory, noRuns, withStore } from "./data-directory";

const columns = [
  { heading: "Run" },
  { heading: "Started" },
  { heading: "Verdict" },
  { heading: "Tests", right: true },
  { heading: "Passed", right: true },
  { heading: "Agent" },
];

export async function showRuns(path: string, flags: DataFlags & { limit: number }): Promise<void> {
  const directory = findDataDirectory(path, flags);
  if (!directory) return print([oneLine(noRuns(path, flags).message)]);
  const runs: Run[] = [];
  await withStore(directory, async ({ table }) => {
    for await (const run of listRuns(table)) if (runs.push(run) > flags.limit) break;
  });
  const older = runs.length > flags.limit ? [paint.dim("Raise --limit to see older runs.")] : [];
  print([...tableLines(columns, runs.slice(0, flags.limit).map(row)), ...older]);
}

function row(run: Run): string[] {
  const { result } = run;
  const verdict = result ? statusWord(result.verdict) : statusWord("skipped", "unfinished");
  const passed = result ? score(result.totals) : "-";
  return [
    run.id,
    startTime(run),
    verdict,
    grouped(run.tests),
    passed,
    oneLine(run.name ? `${run.agent.name}, ${run.name}` : run.agent.name, 120),
  ];
}
