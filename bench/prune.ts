import { statSync } from "node:fs";
import { join } from "node:path";
import { builtCli, type Environment, openWorkspace } from "#test/rehearse";
import { measure, type Row, shown } from "./measure";
import { withModel } from "./model-process";
import { judgedSuite } from "./suites";

async function pruneOneRun(tests: number, repeat: number, environment: Environment): Promise<Row[]> {
  const { directory: cwd, remove } = openWorkspace({ "rehearse.yaml": judgedSuite(tests, repeat) });
  const megabytes = () => (statSync(join(cwd, ".rehearse/rehearse.db")).size / 1e6).toFixed(1);
  const prune = async (age: string) =>
    shown(await measure([builtCli, "prune", "--older-than", age], { cwd }));
  try {
    const run = await measure([builtCli, "run", "--concurrency", "100"], { cwd, environment });
    const size = `${tests} tests x ${repeat} (${megabytes()} MB)`;
    const rewrite = await prune("30d");
    const deletion = await prune("0s");
    return [
      { workload: `Rewriting a store of ${size}`, measured: rewrite },
      { workload: `Pruning it, to ${megabytes()} MB`, measured: deletion, baseline: `the run ${shown(run)}` },
    ];
  } finally {
    await remove();
  }
}

export function pruning(): Promise<Row[]> {
  return withModel({}, async ({ environment }) => [
    ...(await pruneOneRun(1000, 10, environment)),
    ...(await pruneOneRun(1000, 100, environment)),
  ]);
}
