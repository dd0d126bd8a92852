import { builtCli, openWorkspace } from "#test/rehearse";
import { measure, type Row, race } from "./measure";

const [TRIALS, TURNS] = [400, 10];
const tests = [{ name: "chats", user_script: Array(TURNS).fill("Hi"), checks: [{ says: "Hello" }] }];
const suiteOf = (agent: object) => ({ agent, tests });

/** One trial at a time, so that the difference from a module is what each turn waits for the Python host. */
export async function pythonHost(): Promise<Row[]> {
  const files = openWorkspace({
    "agent.mjs": 'export default () => "Hello";',
    "agent.py": 'def agent(turn): return "Hello"\nasync def coroutine(turn): return "Hello"\n',
    "module.yaml": suiteOf({ type: "module", file: "agent.mjs" }),
    "sync.yaml": suiteOf({ type: "python", file: "agent.py" }),
    "async.yaml": suiteOf({ type: "python", file: "agent.py", export: "coroutine" }),
  });
  const run = (suite: string) => () =>
    measure([builtCli, "run", suite, "--repeat", String(TRIALS), "--concurrency", "1"], {
      cwd: files.directory,
    });
  const { module, ...pythons } = await race(3, {
    module: run("module.yaml"),
    sync: run("sync.yaml"),
    async: run("async.yaml"),
  }).finally(files.remove);
  return Object.entries(pythons).map(([kind, { seconds }]) => {
    const addedMs = ((seconds - module.seconds) * 1000) / (TRIALS * TURNS);
    return {
      workload: `${TRIALS * TURNS} turns of an instant Python agent (${kind}), one at a time`,
      measured: `${seconds.toFixed(2)} s: ${addedMs.toFixed(2)} ms more for each turn`,
      baseline: `module agent ${module.seconds.toFixed(2)} s`,
      target: "under 5 ms",
      met: addedMs < 5,
    };
  });
}
