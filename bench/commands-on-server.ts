import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { askingTest, conversation, repeatedTests, testFiles, times } from "./commands-inputs";
import type { Stopwatch, Workload } from "./commands-stopwatch";
import { setup } from "./suites";

async function readStoredRun(watch: Stopwatch): Promise<void> {
  await watch.command("run --json a.json", 1);
  watch.cpuSeconds.clear();
  const { run_id: run } = watch.report("a.json");
  const { timed } = await watch.serve();
  const ofRun = [
    "report",
    "report/json",
    "report/junit",
    "report/markdown",
    "tests",
    "trials",
    "trials?status=failed",
  ];
  for (const part of ofRun) await timed(`/v1/runs/${run}/${part}`);
  await timed(`/v1/trials/${run}-0-0`);
  await timed(`/v1/compare?before=${run}&after=${run}`);
  await timed(`/v1/convai/test-invocations/${run}?summary_only=true`);
  await timed(`/v1/convai/test-invocations/${run}`);
}

export const serverWorkloads: Workload[] = [
  { usual: 50, of: "tests of 5 trials", files: testFiles, time: readStoredRun },
  { usual: 25, of: "repeats of 10 tests", files: repeatedTests, time: readStoredRun },
  {
    usual: 10,
    of: "past runs of 50 tests",
    files: () => ({}),
    model: { agent: ({ index }) => (index % 7 === 0 ? "No." : "I can help.") },
    async time(watch, size) {
      const { send, timed } = await watch.serve();
      const make = async (path: string, body: object) => JSON.parse(await send(`/v1/convai/${path}`, body));
      const [test] = await pMap(times(50, askingTest), (body) => make("agent-testing/create", body));
      const { agent_id: agent } = await make("agents/create", { agent: setup.agent });
      const start = () =>
        make(`agents/${agent}/run-tests?summary_only=true`, { tests: [{ test_id: "root" }] });
      for (const { id } of await Promise.all(times(size, start))) {
        while (JSON.parse(await send(`/v1/runs/${id}/progress`)).state !== "finished") await sleep(50);
      }
      await timed("/v1/convai/test-invocations?page_size=100");
      await timed("/v1/history");
      await timed(`/v1/history/test?test_id=${test.id}`);
      await watch.command("runs --limit 100");
      await watch.command("history --runs 100");
    },
  },
  {
    usual: 100,
    of: "conversations",
    files: () => ({}),
    async time(watch, size) {
      const { timed } = await watch.serve();
      await timed(
        "/v1/conversations",
        times(size, (index) => ({ id: `conv_${index}`, messages: conversation(4, index) })),
      );
      await timed("/v1/convai/conversations?page_size=100");
      await timed("/v1/convai/conversations?search=nothing");
    },
  },
  {
    usual: 200,
    of: "exchanges in one conversation",
    files: () => ({}),
    async time(watch, size) {
      const { timed } = await watch.serve();
      const stored = await timed("/v1/conversations", conversation(size));
      const [{ conversation_id: id }] = JSON.parse(stored).conversations;
      await timed(`/v1/convai/conversations/${id}`);
      await timed(`/v1/conversations/${id}/draft-test`, { turn: 1, type: "simulation", draft: false });
    },
  },
];
