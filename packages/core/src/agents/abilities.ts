import { type Agent, type AgentOf, slotsOf } from "./schema";

/** `converse` is to hold a new, timed conversation. `hideTools` is to have tools that it does not declare. */
export type Ability = "converse" | "preloadHistory" | "takeMocks" | "showCalls" | "hideTools";

/** What an agent cannot do, each with the reason and the remedy. */
export type Limits = Partial<Record<Ability, string>>;

const pastOnly = "a recorded agent's conversations have already happened, and were not timed";
const ownTools =
  'this agent runs its own tools. If it can leave them to Rehearse, set "tool_calls: requested" on it';
const hiddenCalls =
  'this agent\'s calls are hidden. If its replies list them, set "tool_calls: reported" or "requested" on it';
const ownMemory =
  'this agent keeps the conversation itself, and is sent only the newest message. Start from one user message, or put "{{messages}}" in its request';

function toolLimits({ tool_calls: mode = "hidden" }: AgentOf<"http" | "module">): Limits {
  return {
    takeMocks: mode === "requested" ? undefined : ownTools,
    showCalls: mode === "hidden" ? hiddenCalls : undefined,
  };
}

function httpLimits(agent: AgentOf<"http">): Limits {
  const slots = slotsOf(agent);
  const { takeMocks, showCalls } = toolLimits(agent);
  return {
    showCalls,
    takeMocks:
      takeMocks && !slots.has("mocks") ? `${takeMocks}, or put "{{mocks}}" in its request` : undefined,
    preloadHistory: slots.has("messages") || slots.has("history") ? undefined : ownMemory,
  };
}

export function limitsOf(agent: Agent): Limits {
  switch (agent.type) {
    case "openai":
      return { hideTools: "a model calls only the tools that it is offered" };
    case "http":
      return httpLimits(agent);
    case "module":
      return toolLimits(agent);
    case "recorded":
      return { converse: pastOnly, takeMocks: "a recording already holds its tools' results" };
  }
}
