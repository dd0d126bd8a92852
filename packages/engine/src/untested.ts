import { addressesIn, withoutMarkup } from "#core/checks/match/heard-text";
import type { AgentTurn, ToolCall, Turn } from "#core/conversations/conversation";
import type { Cause } from "#core/results/trial";
import type { Check } from "#core/tests/script";
import { show } from "#core/text/wording";
import { argumentsOf } from "#core/tools/call-arguments";
import { variablesOf } from "./assignments";
import { Fault } from "./fault";
import { callsIn, type LiveTrial } from "./live-trial";

/** The agent's own doing makes a failure. Anything else is a Fault. */
export type Shortfall = { reason: string; cause: Cause } | Fault;

/** Why checks that all held prove nothing: "never does X" holds of any conversation that did not happen. */
export function shortfallOf(trial: LiveTrial): Shortfall | undefined {
  return (
    callInText(trial) ?? incompleteReply(trial) ?? silence(trial) ?? cutShort(trial) ?? unanswered(trial)
  );
}

/** The lines of the test's script that the user never got to say. */
export function unsaidLines({ script, progress }: LiveTrial): string[] {
  if (script.user.kind !== "scripted" || script.agent.type === "recorded") return [];
  return script.user.lines.slice(progress.turns.filter(({ role }) => role === "user").length);
}

/** Whether a text has no word, symbol or link outside its markup and a model's reasoning. */
function isBlank(text: string): boolean {
  if (/^\p{L}/u.test(text)) return false;
  const spoken = text.replace(/^\s*<think(ing)?>.*?(<\/think(ing)?>|$)/s, "");
  return !/[\p{L}\p{N}\p{S}]/u.test(withoutMarkup(spoken)) && addressesIn(spoken).length === 0;
}

/** The agent's turns, less a greeting that nobody asked it for. */
export function answersIn({ script, progress: { turns } }: LiveTrial): AgentTurn[] {
  const firstQuestion = script.history.length > 0 ? 0 : turns.findIndex(({ role }) => role === "user");
  const isGreeting = (turn: AgentTurn, index: number) =>
    turn.latency_ms === undefined &&
    !turn.calls &&
    (index < firstQuestion || (index === 0 && turn.text === script.agent.first_message));
  return turns.flatMap((turn, index) => (turn.role === "user" || isGreeting(turn, index) ? [] : turn));
}

const isEmpty = (turn: AgentTurn) => isBlank(turn.text) && !turn.calls?.length;

/** How a check would rule on other turns, without the judge. */
export function fails(trial: LiveTrial, check: Check, turns: Turn[]): boolean {
  return (
    check({ turns, variablesAt: (turn) => variablesOf(trial, turn) }, () => undefined).status === "failed"
  );
}

/**
 * Whether more from the agent could have failed the test. That is so of a check that an empty conversation does not
 * fail, which takes in every judged criterion, and of one that limits how often something happens.
 */
function dependsOnTheRest(trial: LiveTrial): boolean {
  const { turns } = trial.progress;
  return trial.script.checks.some(
    (check) => !fails(trial, check, []) || fails(trial, check, [...turns, ...turns]),
  );
}

/** What a model writes when its server does not parse its calls: Qwen, Llama, Mistral, DeepSeek, gpt-oss and others. */
export const callMarkup =
  /<[\w:|｜]{0,12}(tool|function)[_▁ ]?(call|use)[^<>]{0,20}>?|<function[= ]|<invoke name|<\|python_tag\|>|\[TOOL_(CALLS|REQUEST)\]|to=functions\.|```tool_(code|call)|^\[?\{\s*"name":\s*"[^"]{1,64}",\s*"(arguments|parameters)"/i;

function callInText(trial: LiveTrial): Fault | undefined {
  const markup = answersIn(trial)
    .map(({ text }) => callMarkup.exec(text)?.[0])
    .find(Boolean);
  if (!markup) return undefined;
  const message = `it wrote a tool call into its text, as ${markup}, where no check sees it. Turn on its server's tool-call parser.`;
  return new Fault({ blame: "agent", name: "The agent" }, { kind: "unusable", message });
}

function incompleteReply(trial: LiveTrial): Fault | undefined {
  const why = answersIn(trial).find(({ incomplete }) => incomplete)?.incomplete;
  if (!why || !dependsOnTheRest(trial)) return undefined;
  const message = `${why}. What is missing could have failed a check.`;
  return new Fault({ blame: "agent", name: "The agent" }, { kind: "unread", message });
}

function silence(trial: LiveTrial): Shortfall | undefined {
  const { tools, checks } = trial.script;
  const answers = answersIn(trial);
  const isIdle = (call: ToolCall) => {
    const tool = tools.get(call.name);
    const waitsOrLeaves = tool?.type === "system" && (call.name === "skip_turn" || tool.ends === "agent");
    return waitsOrLeaves && !argumentsOf(call, undefined, {})?.message;
  };
  if (!answers.every(({ text, calls = [] }) => isBlank(text) && calls.every(isIdle))) return undefined;
  // To wait or to hang up without a word may be just what a check or a criterion asks for.
  if (!answers.every(isEmpty) && !checks.every(({ forbids }) => forbids)) return undefined;
  return {
    reason: "The agent said and did nothing, so there was nothing to check.",
    cause: { signature: "silent", title: "Said and did nothing" },
  };
}

/** Whether some check fails without the call that ended the conversation. */
function asksForTheEnding(trial: LiveTrial): boolean {
  const { script, progress } = trial;
  const endings = callsIn(progress.turns).filter(({ name }) => script.tools.get(name)?.ends);
  const without = progress.turns.map((turn) =>
    turn.role === "agent" ? { ...turn, calls: turn.calls?.filter((call) => !endings.includes(call)) } : turn,
  );
  return endings.length > 0 && script.checks.some((check) => fails(trial, check, without));
}

function cutShort(trial: LiveTrial): Shortfall | undefined {
  const { ending } = trial.progress;
  if (unsaidLines(trial).length === 0 || !dependsOnTheRest(trial) || asksForTheEnding(trial))
    return undefined;
  if (ending === "turn_limit") {
    const message = "its script is longer than its turn limit, so the rest was not tested.";
    return new Fault({ blame: "setup", name: "The test" }, { kind: "invalid", message });
  }
  const did = ending === "transfer" ? "Transferred" : "Ended";
  return {
    reason:
      `The agent ${did.toLowerCase()} the call before the script's end, so the rest was not tested. ` +
      'If it should have, end the script there, or expect the call with a "called" check.',
    cause: { signature: `cut_short:${ending}`, title: `${did} the call before the script's end` },
  };
}

function unanswered(trial: LiveTrial): Shortfall | undefined {
  const { script, progress } = trial;
  const { turns, ending } = progress;
  // A hang-up is an answer, and a simulated user's last words need none.
  const mayEndInSilence =
    ending === "agent" ||
    (ending === "user" && script.user.kind === "simulated" && progress.userIsDone !== false);
  const index = turns.findIndex(
    (turn, at) =>
      turn.role === "agent" &&
      turn.latency_ms !== undefined &&
      isEmpty(turn) &&
      turns[at - 1]?.role === "user" &&
      !(mayEndInSilence && at === turns.length - 1),
  );
  if (index < 0 || !dependsOnTheRest(trial)) return undefined;
  return {
    reason: `The agent gave an empty reply to ${show(turns[index - 1]?.text)}, so that message was not tested.`,
    cause: { signature: "unanswered", title: "Left a message unanswered" },
  };
}
