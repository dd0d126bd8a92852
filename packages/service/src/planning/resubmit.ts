import { groupBy } from "#core/data/group-by";
import type { Plan, PlannedTest } from "#core/runs/plan";
import { parseTrialId } from "#core/runs/trial-id";
import { loadPlan } from "#pipeline/plans-and-reports";
import type { Run } from "#pipeline/runs";
import type { Context } from "../context";
import { agents } from "../documents/agents";
import { library } from "../documents/library";
import { invalid, invalidField } from "../refusal";
import { childrenOf, linkChild, type Replays } from "../runs/children";
import { type Details, detailsOf } from "../runs/details";
import { readOverlay, type Shown } from "../runs/overlay";
import type { Prepared } from "../runs/start-once";
import { titleOf } from "../runs/summarise";
import type { AgentChoice, ResubmitBody } from "../schemas/runs";
import { refuseHostAccess } from "../secrets/refuse-host-access";
import { holdToRules, prepareAgent } from "./prepare-run";
import { gatherTests } from "./stored-tests";

const choices = ["agent_config_override", "agent_override", "branch_id", "version_id"] as const;

function chooseTrials(
  parent: Run,
  overlay: Shown[][],
  { test_run_ids: ids, statuses }: ResubmitBody,
): Replays {
  const named = [...new Set(ids)].map((id, index) => {
    const key = parseTrialId(id);
    if (key?.run === parent.id && overlay[key.test]?.[key.repetition]) return key;
    const message = `test_run_ids holds "${id}", which is no trial of ${parent.id}.`;
    throw invalid([{ path: ["test_run_ids", index], message }]);
  });
  const alike = overlay.flatMap((trials, test) =>
    trials.flatMap(({ status }, repetition) =>
      status && statuses?.includes(status) ? { test, repetition } : [],
    ),
  );
  const replays = [...groupBy([...named, ...alike], ({ test }) => test)].map(([test, trials]) => ({
    test,
    repetitions: [...new Set(trials.map(({ repetition }) => repetition))].sort((a, b) => a - b),
  }));
  if (replays.length > 0) return replays;
  throw invalidField(
    "test_run_ids",
    statuses ? "No trial has any of these statuses." : "test_run_ids is missing.",
  );
}

/** The parent's agent and tests as they were, held to this server's rules, since a local run may have made them. */
function asTheyWere(
  { settings }: Context,
  parent: Run,
  plan: Plan,
  body: ResubmitBody,
  tests: PlannedTest[],
) {
  const field = choices.find((one) => body[one]);
  if (field) throw invalidField(field, `${field} needs the agent_id of a stored agent.`);
  const { agent, judge, simulator, notes } = plan;
  const allow_real_tools = plan.allow_real_tools && settings.allowRealTools;
  const setup = {
    agent,
    judge,
    simulator,
    allow_real_tools,
    environment: body.environment ?? plan.environment,
  };
  refuseHostAccess({ ...setup, tests }, { hasRecordings: true, ownRun: true });
  return { setup, notes, details: detailsOf(parent), agent: parent.agent, tests };
}

/** A test that is not stored, or no longer, stays as it was. */
async function asTheyAre(
  context: Context,
  choice: AgentChoice & { agent_id: string },
  frozen: PlannedTest[],
  id: string,
) {
  const entries = await library(context.services).catalog.read();
  const wanted = frozen.filter((one) => entries.get(one.id)?.document).map((one) => ({ test_id: one.id }));
  const current = new Map((await gatherTests(context, wanted)).tests.map((one) => [one.id, one]));
  const tests = frozen.map(({ id: test, folder, repeat, min_pass_rate, ...was }) => ({
    ...(current.get(test) ?? { id: test, folder, test: was.test, problem: was.problem }),
    repeat,
    min_pass_rate,
  }));
  refuseHostAccess({ tests }, { ownRun: true });
  return { ...(await prepareAgent(context, choice, id)), tests };
}

/** A child run of some of a run's trials. With a stored agent it takes that, and the tests, as they are now. */
export async function prepareResubmission(
  context: Context,
  parent: Run,
  body: ResubmitBody,
  id: string,
): Promise<Prepared> {
  const { services } = context;
  const [plan, [children = []], stored] = await Promise.all([
    loadPlan(services.blobs, parent.id),
    childrenOf(services, [parent]),
    agents(services).catalog.read(),
  ]);
  const replays = chooseTrials(parent, await readOverlay(services, parent, children), body);
  const frozen = replays.flatMap(({ test, repetitions }): PlannedTest | [] => {
    const planned = plan.tests[test];
    const chosen = <Item>(list?: Item[]) => list?.filter((_, repetition) => repetitions.includes(repetition));
    if (!planned) return [];
    const { recordings, regrades } = planned;
    return {
      ...planned,
      repeat: repetitions.length,
      recordings: chosen(recordings),
      regrades: chosen(regrades),
    };
  });

  const { agent_id } = body;
  const { is_draft, branch_id } = detailsOf(parent);
  // ElevenLabs' clients always name the agent. That must not move a preview's trials to the stored URL, or a branch's to main.
  const asksForSame = agent_id === parent.agent.id && !choices.some((one) => body[one]);
  const isFrozen =
    agent_id === undefined ||
    (agent_id === parent.agent.id && !stored.has(agent_id)) ||
    (asksForSame && is_draft);
  const { setup, notes, details, agent, tests } = isFrozen
    ? asTheyWere(context, parent, plan, body, frozen)
    : await asTheyAre(
        context,
        {
          ...body,
          ...(asksForSame && { branch_id }),
          agent_id,
          environment: body.environment ?? plan.environment,
        },
        frozen,
        id,
      );
  const checked = holdToRules(setup, tests);

  await linkChild(services, parent.id, id, replays);
  const invocation: Details = { ...details, title: `${titleOf(parent)}, again`, parent_run_id: parent.id };
  const { max_tokens, purpose = "resubmission" } = plan;
  return {
    agent,
    plan: { ...setup, tests: checked, stopping: { kind: "fixed" }, max_tokens, purpose, notes },
    origin: { invocation },
  };
}
