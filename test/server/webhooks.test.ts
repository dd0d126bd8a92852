import { expect, it } from "vitest";
import { startServer } from "#test/server";
import {
  agentSaying,
  COMMIT,
  eventually,
  listener,
  reportOf,
  sendStandard,
  standardSignature,
  startRun,
  storeAgent,
  withHook,
} from "./fixtures";

it("sends a signed run.completed with the verdict, the rates and the top clusters", async () => {
  const [server, agent, subscriber] = await Promise.all([startServer(), agentSaying("No."), listener()]);
  const { secret } = await server.json("POST /v1/subscriptions", { url: subscriber.url });
  const run = await startRun(server, await storeAgent(server, { type: "http", url: agent.url }), {
    repeat_count: 2,
  });

  const { headers, text } = await eventually(() => subscriber.received[0]);
  const { "webhook-id": id, "webhook-timestamp": timestamp } = headers;
  expect(headers["webhook-signature"]).toBe(standardSignature(secret, id, timestamp, text));
  expect(JSON.parse(text)).toMatchObject({
    type: "run.completed",
    data: {
      run_id: run,
      verdict: "failed",
      pass_rate: 0,
      totals: { passed: 0, failed: 2 },
      worst_tests: [{ name: "offers help", pass_rate: 0 }],
      clusters: [{ status: "failed", trials: 2 }],
    },
  });
});

it("tells a hook's subscriber only of that hook's runs, and forgets it with the hook", async () => {
  const { server, hook, agent_id } = await withHook(await startServer());
  const subscriber = await listener();
  await server.json("POST /v1/subscriptions", { url: subscriber.url, hook_id: hook.id });
  await reportOf(server, await startRun(server, agent_id));
  const { run_id } = await sendStandard(hook, { commit: COMMIT });
  const { text } = await eventually(() => subscriber.received[0]);
  expect(JSON.parse(text).data).toMatchObject({ run_id, deploy: { commit: COMMIT } });
  expect((await server.json("GET /v1/deliveries")).deliveries).toHaveLength(1);

  await server.json(`DELETE /v1/hooks/${hook.id}`);
  expect((await server.json("GET /v1/subscriptions")).subscriptions).toEqual([]);
  expect((await sendStandard(hook, {})).status).toBe(404);
});

it("goes on trying after it was killed, logs each attempt, and sends again on request, under one id", async () => {
  let status = 503;
  const subscriber = await listener(() => ({ status }));
  const { server: first, agent_id } = await withHook(await startServer());
  await first.json("POST /v1/subscriptions", { url: subscriber.url });
  await startRun(first, agent_id);
  await eventually(
    async () => (await first.json("GET /v1/deliveries?status=pending")).deliveries[0]?.attempts[0],
  );
  await first.stop("SIGKILL");

  status = 200;
  const second = await startServer({ space: first.space });
  const delivery = await eventually(
    async () => (await second.json("GET /v1/deliveries?status=delivered")).deliveries[0],
  );
  expect([delivery.attempts[0], delivery.attempts.at(-1)]).toMatchObject([
    { status_code: 503 },
    { status_code: 200 },
  ]);

  const before = subscriber.received.length;
  await second.json(`POST /v1/deliveries/${delivery.id}/redeliver`);
  await eventually(() => subscriber.received.length > before);
  expect(new Set(subscriber.received.map(({ headers }) => headers["webhook-id"]))).toEqual(
    new Set([delivery.id]),
  );
});
