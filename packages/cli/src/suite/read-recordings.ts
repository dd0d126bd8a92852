import { resolve } from "node:path";
import type { AgentOf } from "#core/agents/schema";
import type { Turn } from "#core/conversations/conversation";
import { groupBy } from "#core/data/group-by";
import { isObject } from "#core/data/json";
import type { Setup } from "#core/runs/plan";
import { readTest } from "#core/tests/compile/read-test";
import { repeatSchema } from "#core/tests/schema";
import { bareName, suggest } from "#core/text/suggest";
import { counted } from "#core/text/wording";
import { readOpenAiRecord } from "#formats/call-logs/read-messages";
import type { Forbidden } from "#formats/unread/forbidden";
import { forbiddenBy } from "#formats/unread/forbidden";
import type { ReadTest } from "#service/planning/source";
import type { Written } from "#service/planning/written";
import { type Problems, Refusal } from "#service/refusal";
import { readRecords } from "../documents/read-records";

type RecordedAgent = AgentOf<"recorded">;

/** A suggestion reads every name, and with the wrong file every test would ask for one. */
const MOST_SUGGESTIONS = 50;

interface Recording {
  test: string;
  position: number;
  record: Written;
}

export interface Recordings {
  files: string[];
  /** By test id, in the order of the file. */
  conversations: Map<string, Turn[][]>;
  notes: string[];
}

interface Request extends Pick<Written, "positionOf"> {
  setup: Setup;
  directory: string;
  tests: ReadTest[];
}

/** Empty unless the agent is a recorded one. Each of its environments may name a file of its own. */
export function readRecordings(
  { setup, directory, tests, positionOf }: Request,
  problems: Problems,
): Recordings {
  const read: Recordings = { files: [], conversations: new Map(), notes: [] };
  for (const [agent, ofAgent] of groupBy(tests, ({ test }) => readTest(test, setup).setting.agent)) {
    if (agent.type !== "recorded") continue;
    const file = resolve(directory, agent.file);
    const records = problems.attempt(() => readRecords(file, () => positionOf(["agent", "file"]), problems));
    if (!records) continue;
    const all = records.flatMap(
      (record, position) => problems.attempt(() => recordingOf(record, position, agent)) ?? [],
    );
    const byTest = groupBy(all, ({ test }) => test);
    const unused = new Set(all);
    for (const test of ofAgent) {
      const suggests = problems.count < MOST_SUGGESTIONS;
      const own = problems.attempt(() => recordingsOf(test, byTest, agent, suggests)) ?? [];
      for (const recording of own) unused.delete(recording);
      const { checks, setting } = readTest(test.test, setup);
      const forbidden = forbiddenBy(checks, () => setting.variables);
      const turns = own.map(({ record }) => problems.attempt(() => turnsOf(record, agent, forbidden)) ?? []);
      read.conversations.set(test.id, turns);
    }
    problems.attempt(() => refuseMisspelt([...unused], ofAgent));
    read.files.push(file);
    read.notes.push(`Trials are the recordings in ${agent.file}, each graded once. No agent was called.`);
    if (unused.size > 0) read.notes.push(`${counted(unused.size, "recording")} matched no selected test.`);
  }
  return read;
}

function recordingOf(
  record: Written,
  position: number,
  { test_field: field = "test" }: RecordedAgent,
): Recording {
  const fields = isObject(record.value) ? record.value : {};
  const test = fields[field];
  if (typeof test === "string" || typeof test === "number") {
    return { test: String(test).trim().normalize(), position, record };
  }
  const remedy =
    suggest(field, Object.keys(fields)) || " If another key does, put it in the agent's test_field.";
  throw new Refusal(`The recording has no "${field}" to name its test.${remedy}`, record.positionOf([]));
}

/** Those that give the test's id or its name. */
function recordingsOf(
  { id, test, positionOf }: ReadTest,
  byTest: Map<string, Recording[]>,
  { file }: RecordedAgent,
  suggests: boolean,
): Recording[] {
  const names = new Set([id, test.name].map((name) => name.normalize()));
  const own = [...names].flatMap((name) => byTest.get(name) ?? []).sort((a, b) => a.position - b.position);
  if (repeatSchema.safeParse(own.length).success) return own;
  const fault =
    own.length === 0
      ? `The test "${test.name}" has no recording in ${file}.${suggest(test.name, suggests ? byTest.keys() : [])}`
      : `A test can have ${repeatSchema.maxValue} recordings, and this has ${own.length}.`;
  throw new Refusal(fault, positionOf(["name"]));
}

/** A recording whose name is only typed differently would be left out, and it may be the one that fails. */
function refuseMisspelt(unused: Recording[], tests: ReadTest[]): void {
  if (unused.length === 0) return;
  const meant = new Map(tests.map(({ test }) => [bareName(test.name), test.name]));
  const found = unused.flatMap(({ test, record }) => {
    const name = meant.get(bareName(test));
    return name
      ? [{ message: `No test is named "${test}". Did you mean "${name}"?`, position: record.positionOf([]) }]
      : [];
  });
  if (found.length > 0) throw new Refusal(found);
}

function turnsOf(record: Written, agent: RecordedAgent, forbidden: Forbidden): Turn[] {
  const read = readOpenAiRecord(record.value, { errorPattern: agent.error_pattern, forbidden });
  if ("turns" in read) return read.turns;
  throw new Refusal(
    read.problems.map(({ path, message }) => ({ message, position: record.positionOf(path) })),
  );
}
