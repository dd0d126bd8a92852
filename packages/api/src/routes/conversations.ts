import pMap from "p-map";
import * as z from "zod";
import { parseJson, valueAt } from "#core/data/json";
import { grouped } from "#core/text/wording";
import { readConversations } from "#formats/call-logs/read-conversations";
import { conversationIn } from "#formats/elevenlabs/conversation";
import { FAN_OUT } from "#pipeline/ports";
import type { Context } from "#service/context";
import {
  type ConversationSummary,
  conversationSummarySchema,
  storedConversationSchema,
  summaryOf,
  toStored,
} from "#service/conversations/documents";
import { signatureFault } from "#service/conversations/post-call-signature";
import {
  addConversation,
  deleteConversation,
  listConversations,
  readConversation,
} from "#service/conversations/store";
import { pageFields, pagingFields, searchFor, takePage } from "#service/paging";
import { invalid, notFound, refusal } from "#service/refusal";
import { route } from "../route";

const MAX_UPLOADED = 1000;

/** The secret is only ever compared, never sent. Binding it to this host says what it is for. */
const webhookSecret = { name: "elevenlabs_webhook", host: "elevenlabs.io" };

const refuseBody = (message: string) => invalid([{ path: [], message }]);

function decoded(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw refuseBody("The body is not UTF-8 text. Save the file as UTF-8.");
  }
}

async function addAll({ services }: Context, text: string, agentId?: string) {
  const { conversations, problems } = readConversations(text, "conversation");
  if (problems.length > 0) {
    throw invalid(
      problems.map(({ line, message }) => ({
        path: [],
        message: line ? `Line ${line}: ${message}` : message,
      })),
    );
  }
  if (conversations.length > MAX_UPLOADED) {
    throw refuseBody(
      `An upload holds at most ${grouped(MAX_UPLOADED)} conversations, and this has ${grouped(conversations.length)}.`,
    );
  }
  const stored = conversations.map((one) => toStored(one, services.now(), agentId));
  const added = await pMap(stored, (one) => addConversation(services, one), { concurrency: FAN_OUT });
  return { conversations: stored.map(summaryOf), already_stored: added.filter((isNew) => !isNew).length };
}

export async function findConversation({ services }: Context, id: string) {
  const document = await readConversation(services, id);
  if (!document) throw notFound("conversation", id);
  return { document, conversation: conversationIn(document, id) };
}

async function refuseUnsigned(context: Context, header: string | undefined, body: Uint8Array): Promise<void> {
  const { name, host } = webhookSecret;
  const isSetUp = (await context.secrets.describe(name))?.hosts.includes(host);
  const fault = isSetUp
    ? signatureFault(
        header ?? "",
        body,
        await context.secrets.reveal(name, new URL(`https://${host}`)),
        context.services.now(),
      )
    : `Save the webhook's secret first, as "${name}" with the hosts ["${host}"].`;
  if (fault) throw refusal("unauthorised", "invalid_signature", fault);
}

const unixSeconds = z.coerce.number().int().min(0).optional();

const listQuery = z.object({
  ...pagingFields(),
  agent_id: z.string().optional(),
  call_successful: z.enum(["success", "failure", "unknown"]).optional(),
  call_start_after_unix: unixSeconds,
  call_start_before_unix: unixSeconds,
  search: z.string().optional(),
});

async function* matching(context: Context, query: z.infer<typeof listQuery>) {
  const { cursor, call_start_after_unix: from, call_start_before_unix: until } = query;
  const holdsWords = searchFor(query.search);
  const fits = (summary: ConversationSummary) =>
    (["agent_id", "call_successful"] as const).every(
      (field) => !query[field] || query[field] === summary[field],
    ) && holdsWords(`${summary.call_summary_title} ${summary.conversation_id}`);
  for await (const entry of listConversations(context.services, { cursor, from, until })) {
    if (fits(entry[1])) yield entry;
  }
}

const turnSchema = z.object({
  role: z.enum(["user", "agent"]),
  text: z.string(),
  calls: z
    .array(
      z.object({
        name: z.string(),
        arguments: z.string(),
        result: z.object({ value: z.string(), is_error: z.boolean() }).optional(),
      }),
    )
    .optional(),
});

export const conversationRoutes = [
  route(
    "POST /v1/conversations",
    {
      summary: "Upload a file of conversations: OpenAI messages, ElevenLabs exports or a plain transcript",
      query: z.object({ agent_id: z.string().max(200).optional() }),
      response: z.object({ conversations: z.array(conversationSummarySchema), already_stored: z.int() }),
    },
    async ({ context, query, http }) => {
      if (http.req.header("content-type")?.startsWith("multipart/")) {
        const message =
          "The body must be the file itself, not a multipart form. With curl, use --data-binary @FILE.";
        throw invalid([{ path: [], message }]);
      }
      return addAll(context, decoded(new Uint8Array(await http.req.arrayBuffer())), query.agent_id);
    },
  ),

  route(
    "POST /v1/conversations/elevenlabs",
    {
      summary: "Take ElevenLabs' signed post-call webhook",
      access: "public",
      response: z.object({ status: z.enum(["stored", "already_stored", "ignored"]) }),
    },
    async ({ context, http }) => {
      const body = new Uint8Array(await http.req.arrayBuffer());
      await refuseUnsigned(context, http.req.header("elevenlabs-signature"), body);
      const text = decoded(body);
      const type = valueAt(parseJson(text), "type");
      if (typeof type !== "string") throw refuseBody('The body must be JSON with a "type".');
      if (type !== "post_call_transcription") return { status: "ignored" as const };
      const { already_stored } = await addAll(context, text);
      return { status: already_stored > 0 ? ("already_stored" as const) : ("stored" as const) };
    },
  ),

  route(
    "GET /v1/convai/conversations",
    {
      summary: "List conversations, newest first",
      query: listQuery,
      response: z.object({ conversations: z.array(conversationSummarySchema), ...pageFields }),
    },
    async ({ context, query }) => {
      const { items, ...page } = await takePage(matching(context, query), query.page_size);
      return { conversations: items, ...page };
    },
  ),

  route(
    "GET /v1/convai/conversations/{id}",
    {
      summary: "Get a conversation. Tests are made from its `turns`, where each call holds its result",
      response: storedConversationSchema.extend({ turns: z.array(turnSchema) }).meta({ id: "Conversation" }),
    },
    async ({ context, params }) => {
      const { document, conversation } = await findConversation(context, params.id);
      return { ...document, turns: conversation.turns };
    },
  ),

  route(
    "DELETE /v1/convai/conversations/{id}",
    { summary: "Delete a conversation" },
    async ({ context, params }) => {
      if (!(await deleteConversation(context.services, params.id))) throw notFound("conversation", params.id);
    },
  ),
];
