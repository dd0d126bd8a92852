import { expect, it, vi } from "vitest";
import { startServer, TEST_KEY } from "#test/server";
import { startProxy, startTlsFront } from "#test/stand-in-proxy";
import { agent, helpTest, patiently, project, server } from "./fixtures";

const files = { "rehearse.yaml": { agent, tests: [helpTest("any")] } };

it("runs through HTTPS_PROXY once NODE_EXTRA_CA_CERTS holds the model's certificate", async () => {
  const suite = await project(files);
  const front = await startTlsFront(suite.model.url, "model.test");
  const proxy = await startProxy({ "model.test:443": front.url });
  const environment = { OPENAI_BASE_URL: "https://model.test/v1", HTTPS_PROXY: proxy.url };

  const untrusted = await suite.rehearse(["run", "--repeat", "50"], environment);
  expect(untrusted.code).toBe(3);
  expect(untrusted.stdout + untrusted.stderr).toContain("NODE_EXTRA_CA_CERTS");
  expect(proxy.tunnels.length).toBeLessThan(20);

  const trusted = await suite.rehearse(["run"], { ...environment, NODE_EXTRA_CA_CERTS: front.certificate });
  expect([trusted.code, suite.model.counts.agent]).toEqual([0, 1]);
});

it("reaches --server through the proxy, and the server its model and its webhooks", async () => {
  const suite = await project(files);
  const events: string[] = [];
  const subscriber = await server(({ text }) => ({ body: events.push(text) }));
  const routes = { "model.test:80": suite.model.url, "198.51.100.7:80": subscriber.url };
  const outward = await startProxy(routes);
  const rehearse = await startServer({
    environment: { OPENAI_BASE_URL: "http://model.test/v1", HTTP_PROXY: outward.url },
  });
  await rehearse.json("POST /v1/subscriptions", { url: "http://198.51.100.7/" });
  const front = await startTlsFront(rehearse.url, "rehearse.test");
  const inward = await startProxy({ "rehearse.test:443": front.url });
  const run = (more = {}) =>
    suite.rehearse(["run", "--server", "https://rehearse.test"], {
      REHEARSE_API_KEY: TEST_KEY,
      HTTPS_PROXY: inward.url,
      ...more,
    });

  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining("NODE_EXTRA_CA_CERTS") });
  expect(await run({ NODE_EXTRA_CA_CERTS: front.certificate })).toMatchObject({ code: 0 });
  await vi.waitFor(() => expect(events).toHaveLength(1), patiently);
  expect(new Set(outward.tunnels)).toEqual(new Set(Object.keys(routes)));
});
