import { findCastProblems, findTestProblems } from "#core/compile/find-problems";
import { readTest, unknownEnvironment } from "#core/compile/read-test";
import type { Cast, Plan, PlannedTest } from "#core/plan";
import type { Problem } from "#core/problem";
import type { Test } from "#core/schema/test";
import { sizeProblem } from "#pipeline/start-run";
import { checkColumns } from "../import/read-csv";
import { Problems, Refusal } from "../refusal";
import { modelServesAll } from "./override-settings";
import { readRecordings } from "./read-recordings";
import { type CastFlags, readSettings } from "./read-settings";
import { type ReadTest, readTests } from "./read-tests";
import { SecretKeeper, type Secrets } from "./secrets";
import { type Selection, selectTests } from "./select-tests";
import type { Source } from "./source";
import { type RepeatFlags, readRepeating } from "./stopping";
import { findUnmetNeeds } from "./unmet-needs";

export interface PlanFlags extends CastFlags, Selection, RepeatFlags {
  maxTokens?: number;
  /** The plan will run there, with that server's model endpoint. */
  server?: string;
  /** Stored conversations will be graded, so nothing is asked of the agent or the simulator. */
  judgeOnly?: boolean;
}

export interface Planned {
  plan: Plan;
  secrets: Secrets;
  /** The files that the plan was read from. */
  files: string[];
}

/** Selects from a source and checks what is selected. It refuses with its own problems and those it was given. */
export function makePlan(source: Source, flags: PlanFlags, problems: Problems): Planned {
  const keeper = new SecretKeeper(source.settings.value);
  const settings = readSettings(source, flags, keeper, problems);
  const selected = problems.attempt(() => selectTests(source.tests, flags)) ?? [];
  const tests = readTests(selected, keeper, problems);
  const { stopping, repeatOf } = readRepeating(settings, flags, problems);
  if (!settings.cast) throw problems.refusal();

  const { cast } = settings;
  const machine = {
    secrets: keeper.secrets,
    directory: source.directory,
    judgeOnly: Boolean(flags.judgeOnly),
  };
  const bare = tests.map(({ test }) => test);
  const unmet = findUnmetNeeds(cast, bare, { ...machine, remote: Boolean(flags.server) });
  const ofAgent = flags.judgeOnly ? [] : findCastProblems(cast, bare);
  for (const { message, path } of [...ofAgent, ...unmet]) {
    problems.add(message, path && path[0] !== "environment" ? settings.placeOf(path) : undefined);
  }
  for (const read of tests) {
    for (const { message, path } of problemsOf(read, cast, source)) problems.add(message, read.placeOf(path));
  }

  const columnNotes = checkColumns(tests, cast, problems);

  const played = flags.judgeOnly ? [] : tests;
  const recordings = readRecordings(
    { ...settings, cast, directory: source.directory, tests: played },
    problems,
  );
  const planned = tests.map((read): PlannedTest => {
    const { id, folder, test } = read;
    const recorded = recordings.conversations.get(id);
    const minPassRate = flags.minPassRate ?? test.min_pass_rate ?? settings.run.min_pass_rate ?? 1;
    return {
      id,
      folder,
      test,
      repeat: recorded?.length ?? repeatOf(read),
      min_pass_rate: minPassRate,
      recordings: recorded,
    };
  });
  if (problems.count > 0) throw problems.refusal();

  const notes = [
    ...(source.notes ?? []),
    ...columnNotes,
    ...recordings.notes,
    ...notesOnFlags(source, flags, cast, tests),
  ];
  const plan = {
    ...cast,
    tests: planned,
    overrides_min_pass_rate: flags.minPassRate !== undefined || undefined,
    stopping,
    max_tokens: flags.maxTokens ?? settings.run.max_tokens,
    notes,
  };
  const tooLarge = sizeProblem(plan);
  if (tooLarge) throw new Refusal(tooLarge);
  return { plan, secrets: keeper.secrets, files: [...source.files, ...recordings.files] };
}

function problemsOf({ test, whole }: ReadTest, cast: Cast, source: Source): Problem[] {
  const found = [
    ...findTestProblems(test, cast),
    ...(source.knowsEnvironments ? strayEnvironments(test, cast) : []),
  ];
  // What a test lacks may be just the part that was left out of it.
  return whole ? found : found.filter(({ path: [field = ""] }) => field in test);
}

/** A test that is meant for staging must not reach production because the agent has no environments. */
function strayEnvironments(test: Test, { agent, environment }: Cast): Problem[] {
  if (environment || agent.type === "recorded" || Object.keys(agent.environments ?? {}).length > 0) return [];
  return (["environment", "simulation_environment"] as const).flatMap((field) => {
    const message = test[field] && unknownEnvironment(agent, test[field]);
    return message ? [{ path: [field], message }] : [];
  });
}

function notesOnFlags(source: Source, flags: PlanFlags, cast: Cast, tests: ReadTest[]): string[] {
  const notes: string[] = [];
  if (flags.repeat && cast.agent.type === "recorded") notes.push("--repeat has no effect on recordings.");
  const needsModel = ({ test }: ReadTest) => readTest(test, cast).findings.models.size > 0;
  if (modelServesAll(source.settings, flags) && tests.some(needsModel)) {
    notes.push(`No judge or simulator is set, so ${flags.model} (from --model) plays those roles.`);
  }
  return notes;
}

/** The credentials written out in a source, under the names that `makePlan` gives them. */
export function gatherSecrets(source: Source, flags: PlanFlags): Secrets {
  const keeper = new SecretKeeper(source.settings.value);
  const ignored = new Problems();
  readSettings(source, flags, keeper, ignored);
  readTests(source.tests, keeper, ignored);
  return keeper.secrets;
}
