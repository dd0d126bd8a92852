import { type Protocol, protocolNames, protocols } from "#core/agents/protocols";
import type { Reply } from "../calls/exchange";

const signs: Partial<Record<Protocol, RegExp>> = {
  "ai-sdk": /^data:.*"type": ?"(text-delta|start-step|tool-input-available)"/m,
  "ag-ui": /^data:.*"type": ?"(RUN_STARTED|RUN_ERROR|TEXT_MESSAGE_[A-Z]+)"/m,
};

/** The protocol that a reply looks like. */
export function protocolOf({ headers, text }: Pick<Reply, "headers" | "text">): Protocol | undefined {
  if (headers["x-vercel-ai-ui-message-stream"]) return "ai-sdk";
  const start = text.slice(0, 20_000);
  return protocolNames.find((name) => signs[name]?.test(start));
}

export function protocolRemedy(reply: Reply): string | undefined {
  const name = protocolOf(reply);
  return (
    name &&
    `This looks like ${protocols[name].title}: set "protocol: ${name}" on the agent, in place of paths.`
  );
}
