import type { AgentOf } from "#core/agents/schema";
import type { ToolCall, Turn } from "#core/conversations/conversation";
import { fillTemplate } from "#core/text/template";
import { variablesOf } from "../assignments";
import { alternating } from "../chat-messages";
import { Fault } from "../fault";
import { askModel, culpritOf } from "../models/ask-model";
import type { ModelReply } from "../models/model-api";
import { callMarkup } from "../untested";
import type { Connector } from "./connector";

/** A prompt and tools on any OpenAI-compatible server. */
export const askOpenAiAgent: Connector<AgentOf<"openai">> = async (agent, trial) => {
  const { script, caller, progress } = trial;
  const variables = variablesOf(trial);
  const turns = alternating([...withPlainIds(script.history), ...progress.turns]);
  const player = { role: "agent" as const, model: agent, variables };
  const tools = Array.from(script.tools.values(), (tool) => tool.offered);
  const reply = await askModel(caller, player, {
    instructions: fillTemplate(agent.prompt ?? "", variables),
    turns,
    tools,
  });
  const afterBlock = reply.text.replace(thinkBlock, "");
  const text = afterBlock.replace(likelyThinking, "");
  const why = whyUnread(
    reply,
    text,
    tools.map(({ name }) => name),
  );
  if (why) {
    const wrote = reply.text.trim() && ` It wrote: ${caller.secrets.quote(reply.text)}`;
    const message = `${caller.secrets.quote(why)}.${wrote}`;
    throw new Fault(culpritOf(caller, player), { kind: "unread", message });
  }
  const isAmbiguous = text !== afterBlock && !afterBlock.trimStart().startsWith("</think>");
  return { ...reply, text, incomplete: reply.cutOff ?? (isAmbiguous ? ambiguous : undefined) };
};

/** Servers that do not split off a model's reasoning leave it at the head of the text. */
const thinkBlock = /^\s*(<(think|thinking|thought)>.*?<\/\2>|\[THINK\].*?\[\/THINK\])\s*/s;
/** Some chat templates open the block in the prompt. But a model may also end its spoken words with a stray tag. */
const likelyThinking = /^(?!.*<think>).*?<\/think>\s*/s;
const ambiguous =
  "its words before </think> may be reasoning or speech. Turn on its server's reasoning parser";
const unfinishedThinking = /^\s*(<(think|thinking|thought)>|\[THINK\])/;

/** A name in JSON, in ReAct's `Action:` line, or before arguments as in code. */
const namedAsCall =
  /["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'](?:functions\.)?([\w.-]{1,64})["']|^Action:\s*([\w.-]{1,64})|\b([\w-]{1,64})(?:\(\s*(?:\w{1,64}\s*[=:]|["'{)])|\s?\{\s*")/gm;

function holdsCall(text: string, toolNames: string[]): boolean {
  if (toolNames.length === 0) return false;
  const names = Array.from(text.matchAll(namedAsCall), (match) => match[1] ?? match[2] ?? match[3]);
  return callMarkup.test(text) || toolNames.some((name) => names.includes(name));
}

/** Why it cannot be known what the model said and called, beyond what its wire format shows. */
function whyUnread(
  { calls, cutOff, reasoning = "", text: whole }: ModelReply,
  text: string,
  toolNames: string[],
) {
  const isThinking = unfinishedThinking.test(text);
  const isSilent = calls.length === 0 && (isThinking || text.trim() === "");
  if (cutOff && isSilent) return `${cutOff} before it said anything`;
  if (isThinking) return "its think block never ends, so its reasoning cannot be told from its words";
  // Servers miss a call that a model writes while it thinks.
  const written = isSilent ? reasoning + whole : text;
  const garbled = calls.find(
    ({ name }) => !toolNames.includes(name) && /<\||^(functions|default_api)\./.test(name),
  );
  if (garbled) return `its server left markup in the name of the call ${garbled.name}`;
  if (!holdsCall(written, toolNames)) return undefined;
  return "it wrote a tool call as text, which its server did not parse. Check the server's settings for tool calls";
}

/** Nine letters and digits is the one form of id that every provider takes. Anthropic also refuses one that repeats. */
function withPlainIds(history: Turn[]): Turn[] {
  let count = 0;
  const renamed = (call: ToolCall) => ({ ...call, id: `call${String(++count).padStart(5, "0")}` });
  return history.map((turn) =>
    turn.role === "agent" && turn.calls ? { ...turn, calls: turn.calls.map(renamed) } : turn,
  );
}
