import * as z from "zod";
import { fromWireTurns, type WireTurn, wireTurnSchema } from "#core/conversations/wire-turns";
import { type Problem, withPath } from "#core/data/problem";
import { variablesSchema } from "#core/tests/schema";
import type { Conversation } from "../call-logs/conversation";
import type { Forbidden } from "../unread/forbidden";
import { unreadInMessage } from "../unread/in-files";

/** An ElevenLabs conversation, as it is exported, fetched or sent to a post-call webhook. */
export const conversationDocumentSchema = z.looseObject({
  conversation_id: z.string().nullish(),
  agent_id: z.string().nullish(),
  agent_name: z.string().nullish(),
  status: z.string().nullish(),
  environment: z.string().nullish(),
  transcript: z.array(wireTurnSchema),
  metadata: z
    .looseObject({
      start_time_unix_secs: z.number().min(0).nullish(),
      call_duration_secs: z.number().nullish(),
    })
    .nullish(),
  analysis: z
    .looseObject({ call_successful: z.string().nullish(), call_summary_title: z.string().nullish() })
    .nullish(),
  conversation_initiation_client_data: z
    .looseObject({ dynamic_variables: variablesSchema.nullish() })
    .nullish(),
});
export type ConversationDocument = z.infer<typeof conversationDocumentSchema>;

/** A workflow's steps are recorded as calls, but to no tool that an agent could be offered. */
function withoutWorkflow(turn: WireTurn): WireTurn {
  const isTool = ({ type }: Record<string, unknown>) => type !== "workflow";
  return {
    ...turn,
    tool_calls: turn.tool_calls?.filter(isTool),
    tool_results: turn.tool_results?.filter(isTool),
  };
}

export function conversationIn(document: ConversationDocument, id: string): Conversation {
  return {
    id,
    turns: fromWireTurns(document.transcript.map(withoutWorkflow)),
    variables: document.conversation_initiation_client_data?.dynamic_variables ?? undefined,
    agentId: document.agent_id ?? undefined,
    environment: document.environment ?? undefined,
  };
}

/** ElevenLabs gives a turn many keys of its own, and adds more, so only those named for speech, calls or errors count. */
export function unreadInTranscript({ transcript }: ConversationDocument, forbidden?: Forbidden): Problem[] {
  return transcript.flatMap((turn, index) => {
    const text = turn.message ?? "";
    // A message in several voices is given twice: whole, and by voice.
    const read = [
      "message",
      "original_message",
      "tool_calls",
      "tool_results",
      ...(text ? ["multivoice_message"] : []),
    ];
    const problems = unreadInMessage(
      turn,
      read,
      { text, calls: [], hasNotes: true, forbidden: turn.role === "agent" ? forbidden : undefined },
      { text: "message", calls: "tool_calls" },
    );
    return problems.map(({ path, message }) => withPath({ path: ["transcript", index, ...path], message }));
  });
}
