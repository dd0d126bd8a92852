import { type Protocol, protocols } from "../../agents/protocols";
import { type AgentOf, requestSlots, slotsOf } from "../../agents/schema";
import { fillTemplate, fillValue } from "../../text/template";
import type { Reader } from "./reader";

/** Notes the variables that the agent's own settings use. */
export function readAgent(greets: boolean, reader: Reader): void {
  const { agent, inPrompt } = reader.setting;
  for (const name of inPrompt) reader.inAgent("prompt").variable(name);
  if (greets) reader.inAgent("first_message").template(agent.first_message, "opening");
  if (agent.type === "http") readHttpAgent(agent, reader);
  if (agent.type !== "openai") return;
  reader.inAgent("base_url").url(agent.base_url, "opening");
  reader.inAgent("headers").headers(agent.headers);
}

// Slots are filled in for each request, so they are blanked here to leave only the variables.
const blankSlots = Object.fromEntries(requestSlots.map((slot) => [slot, ""]));
const withoutId = (text: string) => fillTemplate(text, { conversation_id: "" });

function readHttpAgent(agent: AgentOf<"http">, reader: Reader): void {
  const headers = Object.entries(agent.headers ?? {}).map(([name, value]) => [
    name,
    typeof value === "string" ? withoutId(value) : value,
  ]);
  reader.inAgent("url").url(withoutId(agent.url), "opening");
  reader.inAgent("headers").headers(Object.fromEntries(headers));

  const request = reader.inAgent("request");
  const slots = slotsOf(agent);
  request.template(fillValue(agent.request, blankSlots), "header");
  if (agent.protocol) refuseIgnored(agent, agent.protocol, reader);
  if (agent.protocol || slots.has("messages")) return;
  if (!slots.has("message")) {
    request.refuse(
      'The request never carries what the user says. Put "{{message}}" or "{{messages}}" in it.',
    );
  }
  if (agent.tool_calls === "requested" && !slots.has("tool_results") && !slots.has("history")) {
    request.refuse(
      'With "tool_calls: requested", the request must carry results. Put "{{tool_results}}" or "{{messages}}" in it.',
    );
  }
}

function refuseIgnored(agent: AgentOf<"http">, protocol: Protocol, reader: Reader): void {
  const { takesRequest, hasCustomEvents } = protocols[protocol];
  const refuse = (field: string, ...keys: string[]) =>
    reader
      .inAgent(field)
      .at(...keys)
      .refuse(`With "protocol: ${protocol}", "${[field, ...keys].join(".")}" would be ignored. Remove it.`);
  if (agent.request && !takesRequest) refuse("request");
  if (agent.tool_calls) refuse("tool_calls");
  for (const key of Object.keys(agent.response ?? {}))
    if (key !== "ignore" || !hasCustomEvents) refuse("response", key);
}
