import * as z from "zod";
import { toWireTurns } from "#core/conversations/wire-turns";
import { fingerprint } from "#core/data/fingerprint";
import { clip } from "#core/text/wording";
import type { ReadConversation } from "#formats/call-logs/read-conversations";
import { type ConversationDocument, conversationDocumentSchema } from "#formats/elevenlabs/conversation";
import { unixSeconds } from "../schemas/shared";

const times = { start_time_unix_secs: z.number(), call_duration_secs: z.number() };
const identity = { conversation_id: z.string(), agent_id: z.string(), status: z.string() };

/** With every key that ElevenLabs' SDK insists on. */
export const storedConversationSchema = conversationDocumentSchema.extend({
  ...identity,
  title: z.string(),
  metadata: z.looseObject(times),
});
export type StoredConversation = z.infer<typeof storedConversationSchema>;

export const conversationSummarySchema = z
  .object({
    ...identity,
    ...times,
    agent_name: z.string().nullable(),
    message_count: z.int(),
    call_successful: z.string(),
    call_summary_title: z.string(),
  })
  .meta({ id: "ConversationSummary" });
export type ConversationSummary = z.infer<typeof conversationSummarySchema>;

/** Audio is never kept, whatever the original had. */
const noAudio = {
  has_audio: false,
  has_user_audio: false,
  has_response_audio: false,
  has_auxiliary_audio: false,
};

function documentOf({ document, turns, variables }: ReadConversation): ConversationDocument {
  const opening = variables && { conversation_initiation_client_data: { dynamic_variables: variables } };
  return document ?? { transcript: toWireTurns(turns), ...opening };
}

/** `now` is in epoch milliseconds, and `agentId` is for a conversation that names no agent. */
export function toStored(read: ReadConversation, now: number, agentId = ""): StoredConversation {
  const document = documentOf(read);
  const { conversation_id: own, analysis, metadata } = document;
  const opening = read.turns.find((turn) => turn.role === "user")?.text;
  const whole = {
    ...document,
    ...noAudio,
    // Other files' ids, such as "1", are not unique. The content's is, and makes a second upload harmless.
    conversation_id:
      own && /^[\w-]{1,128}$/.test(own) ? own : `conv_${fingerprint([read.isNamed && read.id, document])}`,
    agent_id: read.agentId || agentId,
    status: document.status ?? "done",
    title: clip(analysis?.call_summary_title || opening || read.id, 120),
    metadata: {
      ...metadata,
      start_time_unix_secs: metadata?.start_time_unix_secs ?? unixSeconds(now),
      call_duration_secs: metadata?.call_duration_secs ?? 0,
    },
    analysis: analysis && {
      transcript_summary: "",
      ...analysis,
      call_successful: analysis.call_successful ?? "unknown",
    },
  };
  return storedConversationSchema.parse(whole);
}

export function summaryOf(conversation: StoredConversation): ConversationSummary {
  const { conversation_id, agent_id, agent_name, status, metadata, transcript, analysis, title } =
    conversation;
  return {
    conversation_id,
    agent_id: clip(agent_id),
    agent_name: agent_name ? clip(agent_name) : null,
    status: clip(status),
    start_time_unix_secs: metadata.start_time_unix_secs,
    call_duration_secs: metadata.call_duration_secs,
    message_count: transcript.filter((turn) => turn.message).length,
    call_successful: clip(analysis?.call_successful ?? "unknown"),
    call_summary_title: title,
  };
}
