import { resolve } from "node:path";
import { isObject } from "#core/data/json";
import { graft, partAt, type Written, writtenAt } from "#service/planning/written";
import type { Problems } from "#service/refusal";
import { readText } from "../documents/read-text";
import { PASSED_FUNCTION } from "../run/host";
import type { VariantFlags } from "./variants";

export interface SettingsFlags extends VariantFlags {
  judgeModel?: string;
  simulatorModel?: string;
  /** Beats the other flags, for the agent alone: variants share one judge. */
  ofVariant?: VariantFlags;
  /** The library was given a function to use as the agent. */
  passedFunction?: { toolCalls?: string };
}

/** Puts flags in place of what the suite says. A flag for the agent beats its environments too. */
export function overrideSettings(suite: Written, flags: SettingsFlags, problems: Problems): Written {
  const original = flags.passedFunction ? withFunction(suite, flags.passedFunction.toolCalls) : suite;
  let settings = original;
  const valueAt = (...path: string[]) => partAt(original, ...path).value;
  const set = (path: string[], origin: string, value: unknown) => {
    settings = graft(settings, path, writtenAt({ file: origin }, value));
  };

  function setOnAgent(type: string, field: string, flag: string, value: unknown): void {
    if (valueAt("agent", "type") !== type) {
      problems.add(`${flag} is for an agent of type ${type}.`);
      return;
    }
    set(["agent", field], flag, value);
    const environments = valueAt("agent", "environments");
    for (const name of Object.keys(isObject(environments) ? environments : {})) {
      const path = ["agent", "environments", name, field];
      if (valueAt(...path) !== undefined) set(path, flag, value);
    }
  }

  const { model, promptFile, agentUrl } = { ...flags, ...flags.ofVariant };
  const onlyJudges =
    valueAt("agent", "type") !== "openai" && !flags.ofVariant?.model && modelServesAll(original, flags);
  if (model && !onlyJudges)
    setOnAgent("openai", "model", flags.ofVariant?.model ? "--variant model=" : "--model", model);
  if (promptFile)
    setOnAgent(
      "openai",
      "prompt",
      "--prompt-file",
      problems.attempt(() => readText(resolve(promptFile)).trimEnd()),
    );
  if (agentUrl) setOnAgent("http", "url", "--agent-url", agentUrl);
  if (agentUrl && /^\w+:\/\/[^/?#]*@/.test(agentUrl)) {
    problems.add(
      "An agent's URL on the command line cannot hold a login. Give the agent an Authorization header.",
    );
  }
  if (flags.judgeModel) set(["judge", "model"], "--judge-model", flags.judgeModel);
  if (flags.simulatorModel) set(["simulator", "model"], "--simulator-model", flags.simulatorModel);
  return settings;
}

/** The function keeps what describes any agent, and drops what says how to reach the suite's. */
function withFunction(suite: Written, toolCalls: string | undefined): Written {
  const written = partAt(suite, "agent");
  const own = isObject(written.value) ? written.value : {};
  const { name, tools, dynamic_variables, first_message, timeout_secs, tool_calls } = own;
  const kept = {
    name,
    tools,
    dynamic_variables,
    first_message,
    timeout_secs,
    tool_calls: toolCalls ?? tool_calls,
  };
  return graft(suite, ["agent"], { ...written, value: { ...kept, type: "module", file: PASSED_FUNCTION } });
}

/** With no judge and no simulator named anywhere, `--model` plays them too. */
export function modelServesAll(settings: Written, flags: SettingsFlags): boolean {
  const configured = ["judge", "simulator"].some((role) => partAt(settings, role).value);
  return flags.model !== undefined && !configured && !flags.judgeModel && !flags.simulatorModel;
}
