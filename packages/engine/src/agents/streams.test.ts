import { expect, it } from "vitest";
import { spoken, startEngine, startService } from "#test/stand-in-trial";
import { jsonLines, serverSentEvents } from "./stream-events";

const hi = { user_script: ["Hi"], checks: [{ never_says: "guarantee" }] };

async function start(type: string, bodies: string[], fields: object = {}) {
  const { url } = await startService((_request, index) => ({
    headers: { "content-type": type },
    body: bodies[index],
  }));
  return startEngine({}, { agent: { type: "http", url, ...fields } });
}

it("times each event by the piece that completes it, counting bytes", () => {
  const arrivals = [
    { bytes: 11, ms: 5 },
    { bytes: 12, ms: 40 },
    { bytes: 21, ms: 90 },
  ];
  expect(serverSentEvents({ text: "data: éé\n\ndata: b\n\n", arrivals })).toMatchObject([
    { ms: 40 },
    { ms: 90 },
  ]);
  expect(jsonLines({ text: '{"a":"é"}\n{"b":2}', arrivals })).toMatchObject([{ ms: 5 }, { ms: 90 }]);
});

it.each(["application/x-ndjson", "text/plain"])("reads JSON lines sent as %s", async (type) => {
  const { play } = await start(type, ['{"message":"We guar"}\r\n{"message":"antee it."}\n']);
  const { status, turns } = await play(hi);
  expect(status).toBe("failed");
  expect(turns[1]).toMatchObject({ text: "We guarantee it.", first_word_ms: expect.any(Number) });
});

it.each([
  ['{"message":"We"}\n{"mess', "middle of an event"],
  ['{"message":"We"}\nOops\n', "not valid JSON"],
  ['{"message":"We"}\n{"error":"The model is down"}\n', "The model is down"],
  ['{"message":"We","done":false}\n', "before its closing event"],
])("errors on the JSON lines %j", async (body, reason) => {
  const { play } = await start("application/x-ndjson", [body]);
  expect(await play(hi)).toMatchObject({ status: "errored", reason: expect.stringContaining(reason) });
});

it.each([
  ["ai-sdk", '{"type":"text-delta","id":"1","delta":"Hi"}'],
  ["ag-ui", '{"type":"TEXT_MESSAGE_CHUNK","delta":"Hi"}'],
])("names the protocol %s when its stream cannot be read", async (protocol, event) => {
  const { play } = await start("text/event-stream", [`data: ${event}\n\n`]);
  expect((await play(hi)).reason).toContain(`set "protocol: ${protocol}"`);
});

it("tells the judge which agent gave each reply", async () => {
  const replies = ['{"message":"Hello.","agent":"triage"}', '{"message":"Paid.","agent":"billing"}'];
  const { play, sent } = await start("application/json", replies);
  const { turns } = await play({ user_script: ["Hi", "My bill?"], success_conditions: ["Billing answers."] });
  expect(spoken(turns).at(-1)).toBe("agent: Paid.");
  const { transcript } = JSON.parse(sent("judge")[0]?.last ?? "");
  expect(transcript).toMatchObject([{}, { agent_name: "triage" }, {}, { agent_name: "billing" }]);
});

it.each([
  ["ai-sdk", { type: "error", errorText: "Bad key canary-1234567" }],
  ["ag-ui", { type: "RUN_ERROR", message: "Bad key canary-1234567" }],
])("sends a secret in the request of %s, and masks its echo", async (protocol, event) => {
  const { url, bodies } = await startService(() => ({ body: `data: ${JSON.stringify(event)}\n\n` }));
  const agent = { type: "http", protocol, url, request: { api_key: { env: "KEY" } } };
  const { play } = await startEngine({}, { agent, secrets: { KEY: "canary-1234567" } });
  const transcript = await play(hi);
  expect(bodies()[0].api_key).toBe("canary-1234567");
  expect(transcript.reason).toContain("Bad key");
  expect(JSON.stringify(transcript)).not.toContain("canary");
});
