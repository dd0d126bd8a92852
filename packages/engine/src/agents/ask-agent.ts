import type { Agent, AgentOf } from "#core/agents/schema";
import type { AgentTurn, ToolCall } from "#core/conversations/conversation";
import type { LiveTrial } from "../live-trial";
import type { AgentReply, Connector } from "./connector";
import { askHttpAgent } from "./http";
import { askModuleAgent } from "./module";
import { askOpenAiAgent } from "./openai";
import { askRecordedAgent } from "./recorded";

type Agents = { [Type in Agent["type"]]: AgentOf<Type> };

const connectors: { [Type in keyof Agents]: Connector<Agents[Type]> } = {
  openai: askOpenAiAgent,
  http: askHttpAgent,
  module: askModuleAgent,
  recorded: askRecordedAgent,
};

function connect<Type extends keyof Agents>(type: Type, agent: Agents[Type], trial: LiveTrial) {
  return connectors[type](agent, trial);
}

/** The agent's next reply, as turns that are fit to store. */
export async function askAgent(trial: LiveTrial) {
  const { script, progress, caller, unmasked } = trial;
  const reply = await connect(script.agent.type, script.agent, trial);
  const turns = turnsOf(reply, script.history.length + progress.turns.length).map((turn) => {
    const safe = caller.secrets.redact(turn);
    if (safe !== turn) unmasked.set(safe, turn);
    return safe;
  });
  return { turns, awaitsResults: reply.calls.length > 0, endsConversation: reply.endsConversation };
}

function turnsOf(reply: AgentReply, position: number): AgentTurn[] {
  const { ranCalls = [], calls, text, extra } = reply;
  const completed = (list: ToolCall[], turn: number) =>
    list.map((call, index) => complete(call, `call_${position + turn}_${index}`));
  const turns: AgentTurn[] =
    ranCalls.length > 0 ? [{ role: "agent", text: "", calls: completed(ranCalls, 0) }] : [];
  if (turns.length === 0 || text || calls.length > 0) {
    const requested = calls.length > 0 && { calls: completed(calls, turns.length) };
    turns.push({ role: "agent", text, ...requested, ...(extra && { extra }) });
  }
  const { latencyMs, incomplete } = reply;
  const ofLast = { latency_ms: Math.round(latencyMs), ...(incomplete && { incomplete }) };
  return turns.map((turn, index) => (index === turns.length - 1 ? { ...turn, ...ofLast } : turn));
}

function complete({ id, name, arguments: given, result, extra }: ToolCall, spareId: string): ToolCall {
  return {
    id: id || spareId,
    name,
    arguments: given.trim() ? given : "{}",
    ...(result && { result }),
    ...(extra && { extra }),
  };
}
