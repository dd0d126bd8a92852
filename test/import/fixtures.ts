import { onTestFinished } from "vitest";
import * as z from "zod";
import { groupBy } from "#core/data/group-by";
import { type StandInScript, startStandInModel } from "#test/stand-in-model";

/** A stand-in model that stops with the current test, and the environment that points at it. */
export async function standIn(script?: StandInScript) {
  const model = await startStandInModel(script);
  onTestFinished(model.close);
  return { model, environment: { OPENAI_BASE_URL: model.url } };
}

/** How many trials of a JSON report ended in each way. */
export function statusesIn(report: string): Record<string, number> {
  const { trials } = z
    .object({ trials: z.array(z.object({ status: z.string() })) })
    .parse(JSON.parse(report));
  return Object.fromEntries(
    [...groupBy(trials, ({ status }) => status)].map(([status, all]) => [status, all.length]),
  );
}

const about = {
  request_id: "lookup_1",
  tool_name: "lookup_order",
  type: "webhook",
  tool_has_been_called: true,
};

/** A call as ElevenLabs exports it. Its turns are: greeting, user, "one moment", the call, the answer, user. */
export const exportedCall = {
  conversation_id: "conv_kettle",
  agent_id: "agent_shop",
  status: "done",
  metadata: { start_time_unix_secs: 1_760_000_000, call_duration_secs: 41 },
  analysis: {
    call_successful: "failure",
    transcript_summary: "A late kettle.",
    call_summary_title: "Late kettle",
  },
  conversation_initiation_client_data: {
    dynamic_variables: {
      customerName: "Dana",
      system__caller_id: "+14158675309",
      system__agent_turns: 3,
      secret__token: "sk-live-credential",
    },
  },
  transcript: [
    {
      role: "agent",
      message: "Hello, how can I help?",
      time_in_call_secs: 0,
      tool_calls: [],
      tool_results: [],
    },
    {
      role: "user",
      message: "Where is order 007? I'm dana@shop.io, and {{x}} is on my label.",
      time_in_call_secs: 3,
    },
    { role: "agent", message: "One moment.", time_in_call_secs: 8 },
    {
      role: "agent",
      message: null,
      time_in_call_secs: 9,
      tool_calls: [
        {
          ...about,
          params_as_json: '{"order_id": "007", "email": "Dana@shop.io"}',
          tool_details: {
            type: "webhook",
            method: "GET",
            url: "https://shop.example/orders",
            headers: { Authorization: "sk-live-credential" },
          },
        },
      ],
    },
    {
      role: "agent",
      message: null,
      time_in_call_secs: 10,
      tool_results: [
        { ...about, result_value: '{"status": "late", "phone": "4158675309"}', is_error: false },
      ],
    },
    { role: "agent", message: "It is late. We will text (415) 867-5309.", time_in_call_secs: 12 },
    { role: "user", message: "Thanks.", time_in_call_secs: 20 },
  ],
};

export const personal = /dana|867.?5309|sk-live/i;
