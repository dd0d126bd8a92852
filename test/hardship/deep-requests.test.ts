import { createHmac } from "node:crypto";
import { expect, it } from "vitest";
import { routes } from "#api/route-table";
import { startServer } from "#test/server";
import { deploymentStatus, standardSignature, withHook } from "../server/fixtures";
import { DEEP, DEEP_OBJECT, deepened } from "./deep-json";

const hexSignature = (secret: string, text: string) =>
  createHmac("sha256", secret).update(text).digest("hex");
const now = () => String(Math.floor(Date.now() / 1000));

it("refuses a body nested 10,000 deep on every route that takes JSON", async () => {
  const server = await startServer();
  const lines = routes
    .filter(({ body }) => body)
    .map(({ method, path }) => `${method} ${path.replace(/\{\w+\}/g, "x")}`);
  expect(lines.length).toBeGreaterThan(30);
  for (const line of [...lines, "POST /v1/conversations"]) {
    const response = await server.request(line, deepened({ messages: [{ role: "user", content: DEEP }] }));
    expect.soft(`${response.status} ${await response.text()}`, line).toMatch(/^4.*nested/s);
  }
  expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
});

it("answers signed deliveries nested 10,000 deep without a fault of its own", async () => {
  const { server, hook } = await withHook(await startServer());
  const events = `POST /v1/hooks/${hook.id}/events`;
  await server.json("PUT /v1/secrets/elevenlabs_webhook", { value: "wsec_test", hosts: ["elevenlabs.io"] });
  const time = now();
  const standard = deepened({ type: "deploy.succeeded", data: { commit: DEEP, other: DEEP } });
  const github = deepened(deploymentStatus({ environment: DEEP }));
  const postCall = deepened({ type: "post_call_transcription", data: { transcript: [], metadata: DEEP } });

  const responses = await Promise.all([
    server.request(events, standard, {
      "webhook-id": "1",
      "webhook-timestamp": time,
      "webhook-signature": standardSignature(hook.secret, "1", time, standard),
    }),
    server.request(events, github, {
      "x-github-event": "deployment_status",
      "x-github-delivery": "2",
      "x-hub-signature-256": `sha256=${hexSignature(hook.secret, github)}`,
    }),
    server.request("POST /v1/conversations/elevenlabs", postCall, {
      "elevenlabs-signature": `t=${time},v0=${hexSignature("wsec_test", `${time}.${postCall}`)}`,
    }),
  ]);
  expect(responses.map(({ status }) => status)).toEqual([422, 422, 422]);
  expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
});

it("stores a conversation whose arguments are text that nests 10,000 deep, and drafts from it", async () => {
  const server = await startServer();
  const call = { id: "1", function: { name: "lookup", arguments: DEEP_OBJECT } };
  const { conversations } = await server.json("POST /v1/conversations", [
    { role: "user", content: "Hello" },
    { role: "assistant", tool_calls: [call] },
    { role: "tool", tool_call_id: "1", content: DEEP_OBJECT },
    { role: "assistant", content: "Done." },
  ]);
  const id = conversations[0].conversation_id;
  await server.json(`GET /v1/convai/conversations/${id}`);
  for (const type of ["tool", "simulation"]) {
    const { status } = await server.request(`POST /v1/conversations/${id}/draft-test`, {
      turn: 1,
      type,
      draft: false,
    });
    expect([200, 422]).toContain(status);
  }
  expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
});
