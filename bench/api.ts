import pMap from "p-map";
import { medianAndP95 } from "#core/statistics/percentiles";
import { grouped } from "#core/text/wording";
import type { Row } from "./measure";
import { withModel } from "./model-process";
import { type ServerProcess, withServer } from "./server-process";

const TESTS = 5000;
const FOLDERS = 50;
const RUNS = 1000;
const SAMPLES = 100;
const LIBRARY = "/v1/convai/agent-testing";
const INVOCATIONS = "/v1/convai/test-invocations";

type Call = ServerProcess["call"];

const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

async function timed<Result>(work: () => Promise<Result>): Promise<{ result: Result; ms: number }> {
  const start = performance.now();
  return { result: await work(), ms: performance.now() - start };
}

async function readWhole(call: Call, path: string): Promise<void> {
  for (let cursor: string | null = ""; cursor !== null; ) {
    cursor = (await call(`${path}page_size=10000&cursor=${cursor}`)).next_cursor;
  }
}

async function fillLibrary(call: Call) {
  const folders = await pMap(upTo(FOLDERS), (index) =>
    call(`${LIBRARY}/folders`, { name: `Folder ${index}` }),
  );
  const addTest = (index: number) =>
    call(`${LIBRARY}/create`, {
      name: `The customer asks about order ${index}`,
      type: index % 5 === 0 ? "tool" : "llm",
      parent_folder_id: folders[index % FOLDERS]?.id,
      tags: ["orders"],
      chat_history: [{ role: "user", message: `Where is my order ${index}?` }],
      checks: [{ judge: "The agent offers to help." }],
    });
  const tests = await pMap(upTo(TESTS), addTest, { concurrency: 16 });
  const { agent_id } = await call("/v1/convai/agents/create", { agent: { type: "openai", model: "agent" } });
  return { folders, tests, agent_id };
}

async function fill({ call, finish }: ServerProcess) {
  const { folders, tests, agent_id } = await fillLibrary(call);
  const start = (test_id: string | undefined, repeat_count: number, query = "?summary_only=true") =>
    call(`/v1/convai/agents/${agent_id}/run-tests${query}`, { tests: [{ test_id }], repeat_count });
  const runs = await pMap(upTo(RUNS), (index) => start(tests[index]?.id, 1), { concurrency: 16 });
  for (const { id } of runs) await finish(id);
  return { folder: folders[0]?.id, start };
}

async function latencies(call: Call, when: string, paths: Record<string, string>): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [name, path] of Object.entries(paths)) {
    const times = await pMap(upTo(SAMPLES), async () => (await timed(() => call(path))).ms, {
      concurrency: 1,
    });
    const { median = NaN, p95 = NaN } = medianAndP95(times) ?? {};
    rows.push({
      workload: `${name}, ${when}`,
      measured: `median ${median.toFixed(1)} ms, p95 ${p95.toFixed(1)} ms`,
      target: "p95 under 50 ms",
      met: p95 < 50,
    });
  }
  return rows;
}

function within(workload: string, ms: number, seconds: number): Row {
  return {
    workload,
    measured: `${grouped(Math.round(ms))} ms`,
    target: `under ${seconds} s`,
    met: ms < seconds * 1000,
  };
}

async function measureApi(server: ServerProcess): Promise<Row[]> {
  const { call, finish } = server;
  const { folder, start } = await fill(server);
  const paths = (run: string) => ({
    "100 tests": `${LIBRARY}?page_size=100`,
    "Tests by search": `${LIBRARY}?search=order+12`,
    "Tests by folder and type": `${LIBRARY}?parent_folder_id=${folder}&types=tool`,
    "100 runs": `${INVOCATIONS}?page_size=100`,
    "Runs by a search that finds none": `${INVOCATIONS}?search=nothing`,
    Progress: `/v1/runs/${run}/progress`,
    "Progress with outcomes": `/v1/runs/${run}/progress?outcomes=true`,
  });

  const huge = await timed(() => start("root", 50, ""));
  const busy = await latencies(call, "while 250,000 trials run", paths(huge.result.id));
  const { state } = await call(`${INVOCATIONS}/${huge.result.id}/cancel`, {});
  if (state !== "running") throw new Error("The run ended before the calls beside it were timed.");
  await finish(huge.result.id);

  const { id } = await start("root", 10);
  await finish(id);
  const library = await timed(() => readWhole(call, `${LIBRARY}?include_folders=true&`));
  const report = await timed(() => readWhole(call, `/v1/runs/${id}/report?`));
  const trials = await timed(() => readWhole(call, `/v1/runs/${id}/trials?`));
  return [
    ...(await latencies(call, "idle", paths(id))),
    ...busy,
    within("Starting 5,000 tests x 50", huge.ms, 30),
    within("The whole library", library.ms, 1),
    within("The report of 50,000 trials", report.ms, 1),
    { workload: "All 50,000 trials, in pages", measured: `${grouped(Math.round(trials.ms))} ms` },
  ];
}

/** The built server over HTTP, with 5,000 tests and 1,000 past runs. The model is instant, so a run keeps it busy. */
export const apiLatency = () => withModel({}, ({ environment }) => withServer(environment, measureApi));

async function measureBulkChanges({ call }: ServerProcess): Promise<Row[]> {
  const { folders, tests, agent_id } = await fillLibrary(call);
  const entity_ids = tests.map(({ id }) => id);
  const requests: [string, string, object][] = [
    ["Moving", `${LIBRARY}/bulk-move`, { entity_ids, move_to: folders[0]?.id }],
    ["Tagging", "/v1/tests/bulk-tag", { entity_ids, add: ["smoke"] }],
    ["Attaching", `/v1/agents/${agent_id}/attached-tests`, { add: entity_ids }],
    ["Reading", "/v1/tests/bulk-read?page_size=10000", { entity_ids }],
    ["Finding the dependents of", "/v1/dependents", { type: "test", ids: entity_ids }],
    ["Copying", "/v1/tests/bulk-copy", { entity_ids }],
    ["Deleting", "/v1/tests/bulk-delete", { entity_ids }],
  ];
  const rows: Row[] = [];
  for (const [name, path, body] of requests) {
    rows.push(within(`${name} 5,000 tests`, (await timed(() => call(path, body))).ms, 3));
  }
  return rows;
}

/** Each is one request to the built server. */
export const bulkChanges = () =>
  withModel({}, ({ environment }) => withServer(environment, measureBulkChanges));
