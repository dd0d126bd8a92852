import type { JsonObject } from "#core/data/json";
import type { Plan, PlannedTest, Setup } from "#core/runs/plan";
import { autoRepeatOf, sequentialFault } from "#core/runs/stopping";
import { findSetupProblems, findTestProblems } from "#core/tests/compile/find-problems";
import type { Context } from "../context";
import { loadAgent, nameOf } from "../documents/agents";
import { invalid, invalidField } from "../refusal";
import type { Details } from "../runs/details";
import type { Prepared } from "../runs/start-once";
import type { AgentChoice, RunTestsBody } from "../schemas/runs";
import { SecretKeeper } from "../secrets/secret-keeper";
import { findBaseline } from "./baseline";
import { readStoredAgent } from "./stored-agent";
import { gatherTests } from "./stored-tests";

export interface Launch extends Omit<RunTestsBody, "origin"> {
  agent_id: string;
  /** A test that was deleted errors alone, in place of refusing the run. */
  toleratesMissingTests?: boolean;
  origin?: JsonObject | null;
  purpose?: Plan["purpose"];
}

/** A fault of the agent is refused. A test that cannot run is marked, and errors alone. */
export function holdToRules(setup: Setup, tests: PlannedTest[]): PlannedTest[] {
  const sound = tests.filter(({ problem }) => problem === undefined).map(({ test }) => test);
  const problems = findSetupProblems(setup, sound);
  if (problems.length > 0) throw invalid(problems);
  return tests.map((planned) => {
    const faults = planned.problem ? [] : findTestProblems(planned.test, setup).map(({ message }) => message);
    return faults.length > 0 ? { ...planned, problem: faults.join(" ") } : planned;
  });
}

function repetitionOf(launch: Launch): Pick<Plan, "stopping"> & { repeat?: number } {
  const { repeat_count, stopping, min_pass_rate } = launch;
  if (repeat_count !== "auto") {
    if (stopping) throw invalidField("stopping", 'stopping needs a repeat_count of "auto".');
    return { stopping: { kind: "fixed" }, repeat: repeat_count ?? undefined };
  }
  if (min_pass_rate != null) {
    throw invalidField(
      "min_pass_rate",
      'With a repeat_count of "auto", stopping takes the place of min_pass_rate.',
    );
  }
  const { rule, cap } = autoRepeatOf(stopping ?? {});
  const fault = sequentialFault(rule, cap);
  if (fault) throw invalidField("stopping", `stopping: ${fault}`);
  return { stopping: rule, repeat: cap };
}

/** A stored agent, ready for the run `id`, or a refusal. */
export async function prepareAgent(context: Context, choice: AgentChoice & { agent_id: string }, id: string) {
  const { document, version, history } = await loadAgent(context.services, choice.agent_id, choice);
  const keeper = new SecretKeeper(context, id);
  const { setup, notes, problems } = await readStoredAgent(context, document, choice, keeper);
  if (!setup || problems.length > 0) throw invalid(problems);
  await keeper.save();
  const details: Details = {
    branch_id: version.branch,
    version_id: version.id,
    is_draft: Boolean(choice.agent_config_override ?? choice.agent_override),
  };
  return { setup, notes, details, document, history, agent: { id: choice.agent_id, name: nameOf(document) } };
}

/** Freezes a stored agent and stored tests into the plan of the run `id`, or refuses. */
export async function prepareRun(context: Context, launch: Launch, id: string): Promise<Prepared> {
  const { purpose, max_tokens } = launch;
  const { stopping, repeat } = repetitionOf(launch);
  const { setup, notes, details, document, history, agent } = await prepareAgent(context, launch, id);

  const wanted = launch.tests ?? document.platform_settings?.testing?.attached_tests ?? [];
  if (wanted.length === 0) throw invalidField("tests", "tests is missing, and the agent has none attached.");
  const gathered = await gatherTests(context, wanted, launch.toleratesMissingTests ?? !launch.tests);
  const testIds = gathered.tests.map((one) => one.id);
  const baseline = await findBaseline(
    context.services,
    { agent: agent.id, mainBranch: history.main, testIds },
    launch,
  );
  const tests = holdToRules(
    setup,
    gathered.tests.map((one) => ({
      ...one,
      repeat: repeat ?? one.test.repeat ?? 1,
      min_pass_rate: launch.min_pass_rate ?? one.test.min_pass_rate ?? 1,
    })),
  );
  if (launch.baseline && !baseline) notes.push("The agent has no earlier run to compare with.");

  const invocation: Details = {
    title: gathered.folder?.name ?? (tests.length === 1 ? tests[0]?.test.name : undefined),
    folder: gathered.folder,
    ...details,
  };
  const overrides_min_pass_rate = launch.min_pass_rate != null || undefined;
  return {
    plan: {
      ...setup,
      tests,
      overrides_min_pass_rate,
      stopping,
      baseline,
      purpose,
      max_tokens: max_tokens ?? undefined,
      notes,
    },
    agent,
    gated: Boolean(launch.gate),
    name: launch.name || undefined,
    origin: { ...launch.origin, invocation },
  };
}
