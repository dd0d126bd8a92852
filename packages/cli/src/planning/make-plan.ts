import type { Problem } from "#core/data/problem";
import type { Plan, PlannedTest, Setup } from "#core/runs/plan";
import { findSetupProblems, findTestProblems } from "#core/tests/compile/find-problems";
import { readTest, unknownEnvironment } from "#core/tests/compile/read-test";
import type { Test } from "#core/tests/schema";
import { sizeProblem } from "#pipeline/start-run";
import { type Selection, selectTests } from "#service/planning/select-tests";
import type { Source } from "#service/planning/source";
import { Problems, Refusal } from "#service/refusal";
import { checkColumns } from "../import/read-csv";
import { modelServesAll } from "./override-settings";
import { readRecordings } from "./read-recordings";
import { readSettings, type SetupFlags } from "./read-settings";
import { type ReadTest, readTests } from "./read-tests";
import { SecretKeeper, type Secrets } from "./secrets";
import { type RepeatFlags, readRepeating } from "./stopping";
import { findUnmetNeeds } from "./unmet-needs";

export interface PlanFlags extends SetupFlags, Selection, RepeatFlags {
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
  if (!settings.setup) throw problems.refusal();

  const { setup } = settings;
  const machine = {
    secrets: keeper.secrets,
    directory: source.directory,
    judgeOnly: Boolean(flags.judgeOnly),
  };
  const bare = tests.map(({ test }) => test);
  const unmet = findUnmetNeeds(setup, bare, { ...machine, remote: Boolean(flags.server) });
  const ofAgent = flags.judgeOnly ? [] : findSetupProblems(setup, bare);
  for (const { message, path } of [...ofAgent, ...unmet]) {
    problems.add(message, path && path[0] !== "environment" ? settings.positionOf(path) : undefined);
  }
  for (const read of tests) {
    for (const { message, path } of problemsOf(read, setup, source))
      problems.add(message, read.positionOf(path));
  }

  const columnNotes = checkColumns(tests, setup, problems);

  const played = flags.judgeOnly ? [] : tests;
  const recordings = readRecordings(
    { ...settings, setup, directory: source.directory, tests: played },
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
    ...notesOnFlags(source, flags, setup, tests),
  ];
  const plan = {
    ...setup,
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

function problemsOf({ test, whole }: ReadTest, setup: Setup, source: Source): Problem[] {
  const found = [
    ...findTestProblems(test, setup),
    ...(source.knowsEnvironments ? strayEnvironments(test, setup) : []),
  ];
  // What a test lacks may be just the part that was left out of it.
  return whole ? found : found.filter(({ path: [field = ""] }) => field in test);
}

/** A test that is meant for staging must not reach production because the agent has no environments. */
function strayEnvironments(test: Test, { agent, environment }: Setup): Problem[] {
  if (environment || agent.type === "recorded" || Object.keys(agent.environments ?? {}).length > 0) return [];
  return (["environment", "simulation_environment"] as const).flatMap((field) => {
    const message = test[field] && unknownEnvironment(agent, test[field]);
    return message ? [{ path: [field], message }] : [];
  });
}

function notesOnFlags(source: Source, flags: PlanFlags, setup: Setup, tests: ReadTest[]): string[] {
  const notes: string[] = [];
  if (flags.repeat && setup.agent.type === "recorded") notes.push("--repeat has no effect on recordings.");
  const needsModel = ({ test }: ReadTest) => readTest(test, setup).findings.models.size > 0;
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
