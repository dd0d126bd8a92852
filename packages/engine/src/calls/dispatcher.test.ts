import { expect, it } from "vitest";
import { completion } from "#test/stand-in-model";
import { startProxy, useProxyVariables } from "#test/stand-in-proxy";
import { judgedReply, startEngine, startService, user } from "#test/stand-in-trial";

const saysHello = { chat_history: [user("Hi")], checks: [{ says: "hello" }] };
const hello = () => ({ body: completion({ content: "Hello" }) });

it("reaches a model through HTTP_PROXY with its credentials, and a judge on loopback directly", async () => {
  const model = await startService(hello);
  const proxy = await startProxy({ "model.test:80": model.url });
  useProxyVariables({ HTTP_PROXY: proxy.url.replace("//", "//ada:secret@") });
  const { play } = await startEngine({}, { agent: { base_url: "http://model.test/v1" } });
  expect((await play(judgedReply)).status).toBe("passed");
  expect([proxy.tunnels, proxy.credentials]).toEqual([["model.test:80"], [`Basic ${btoa("ada:secret")}`]]);
  expect(model.requests[0]?.headers).not.toHaveProperty("proxy-authorization");
});

it("reaches an agent and its real tool through the proxy", async () => {
  const agent = await startService((_request, index) => ({
    body: index ? { message: "Hello" } : { tool_calls: [{ name: "lookup", arguments: {} }] },
  }));
  const tool = await startService(() => ({ body: "found" }));
  const proxy = await startProxy({ "agent.test:80": agent.url, "tool.test:80": tool.url });
  useProxyVariables({ HTTP_PROXY: proxy.url });
  const tools = [
    { type: "webhook", name: "lookup", api_schema: { url: "http://tool.test/", method: "GET" } },
  ];
  const { play } = await startEngine(
    {},
    {
      agent: { type: "http", url: "http://agent.test/", tool_calls: "requested", tools },
      setup: { allow_real_tools: true },
    },
  );
  expect((await play({ user_script: ["Hi"], checks: [{ says: "hello" }] })).status).toBe("passed");
  expect(tool.requests).toHaveLength(1);
});

it.each(["localhost", "127.0.0.1", "127.1"])("never sends %s to a proxy", async (host) => {
  const [model, proxy] = await Promise.all([startService(hello), startProxy({})]);
  useProxyVariables({ HTTP_PROXY: proxy.url });
  const { play } = await startEngine({}, { agent: { base_url: model.url.replace("127.0.0.1", host) } });
  expect([(await play(saysHello)).status, proxy.tunnels]).toEqual(["passed", []]);
});

it("stops the run when the proxy refuses a tunnel, and names the variables but not its password", async () => {
  const proxy = await startProxy({});
  useProxyVariables({ HTTPS_PROXY: proxy.url.replace("//", "//ada:hunter2@") });
  const { play } = await startEngine({}, { agent: { base_url: "https://model.test/v1" } });
  const { fatal } = await play(saysHello);
  expect(fatal).toMatch(/403.*HTTPS_PROXY.*NO_PROXY/);
  expect(fatal).not.toContain("hunter2");
});
