import { expect, it } from "vitest";
import { extractSecrets } from "#core/secrets/extract-secrets";
import { completion } from "#test/stand-in-model";
import { judgedReply, startEngine, startService } from "#test/stand-in-trial";

/** As a suite is read: each key that was written out becomes a reference. */
function extracted<Settings>(owner: string, settings: Settings) {
  return extractSecrets(settings, (path) => [owner, ...path].join("."));
}

it("sends the key in an agent's query and the one in a judge's header each to its own host, and shows neither", async () => {
  const agentServer = await startService(() => ({ body: { message: "Sorry" } }));
  const judgeServer = await startService(({ headers }) => ({ status: 400, body: `Bad ${headers["x-key"]}` }));
  const agent = extracted("agent", {
    type: "http",
    url: `${agentServer.url}/chat?code=agent%2Fkey%3D1&q={{q}}`,
  });
  const judge = extracted("judge", {
    model: "wise",
    base_url: judgeServer.url,
    headers: { "x-key": "judge/key-2 {{q}}" },
  });
  const { play } = await startEngine(
    {},
    {
      agent: agent.document,
      setup: { judge: judge.document },
      secrets: { ...agent.secrets, ...judge.secrets },
    },
  );
  const transcript = await play({ ...judgedReply, dynamic_variables: { q: "a&b" } });
  expect(agentServer.requests[0]?.path).toBe("/chat?code=agent%2Fkey%3D1&q=a%26b");
  expect(judgeServer.requests[0]?.headers["x-key"]).toBe("judge/key-2 a&b");
  expect(transcript.reason).toContain("Bad [redacted]");
  expect(JSON.stringify([transcript, agentServer.bodies(), agent.document, judge.document])).not.toMatch(
    /(%2F|\/)key/,
  );
});

it("fills the key in a tool's query, but not one that the model names in an argument", async () => {
  const shop = await startService(() => ({}));
  const call = { id: "1", function: { name: "lookup", arguments: '{"q":"{{secret__code}}"}' } };
  const model = await startService((_request, index) => ({
    body: completion(index ? { content: "Done" } : { tool_calls: [call] }),
  }));
  const api_schema = {
    url: `${shop.url}/orders?code={{secret__code}}`,
    query_params_schema: { properties: { q: { type: "string", description: "What to find" } } },
  };
  const agent = {
    base_url: `${model.url}?key={{secret__key}}`,
    tools: [{ type: "webhook", name: "lookup", api_schema }],
    dynamic_variables: { secret__code: { env: "CODE" }, secret__key: { env: "KEY" } },
  };
  const secrets = { CODE: "tool-code-1", KEY: "model-key-1" };
  const { play } = await startEngine({}, { agent, secrets, setup: { allow_real_tools: true } });
  await play({ user_script: ["Hi"], checks: [{ says: "done" }] });
  expect(model.requests[0]?.path).toBe("/chat/completions?key=model-key-1");
  expect(shop.requests[0]?.path).toBe("/orders?code=tool-code-1&q=%7B%7Bsecret__code%7D%7D");
});

it("leaves a header's plain word in a reply, and reads no reference in what a slot brings", async () => {
  const shop = await startService(() => ({ body: { message: "Welcome to acme" } }));
  const { document, secrets } = extracted("agent", {
    type: "http",
    url: shop.url,
    headers: { "X-Seller": "acme" },
  });
  const { play } = await startEngine({}, { agent: document, secrets });
  const dynamic_variables = { secret: "agent.headers.X-Seller" };
  const { turns } = await play({ user_script: ["Hi"], checks: [{ says: "acme" }], dynamic_variables });
  expect(shop.requests[0]?.headers["x-seller"]).toBe("acme");
  expect(shop.bodies()).toMatchObject([{ variables: dynamic_variables }]);
  expect(turns.at(-1)?.text).toBe("Welcome to acme");
});

/** What the transcript has of a reply that repeats `said`, from an agent that is sent this header. */
async function shown(header: string, value: string, said = value) {
  const { url } = await startService(() => ({ body: { message: `It is ${said} then` } }));
  const { document, secrets } = extracted("agent", { type: "http", url, headers: { [header]: value } });
  const { play } = await startEngine({}, { agent: document, secrets });
  const { turns } = await play({ user_script: ["Hi"], checks: [{ says: "then" }] });
  return turns.at(-1)?.text.slice("It is ".length, -" then".length);
}

it.each([
  ["X-Tenant", "Acme Trading Corporation"],
  ["X-Tenant", "northwind-traders-eu-2"],
  ["X-Seller", "Müller & Söhne"],
  ["X-Seller", "northwind-traders"],
  ["X-Site", "shop.example.org"],
  ["X-Order", "ORD-12345"],
  ["X-Today", "2026-03-04"],
  ["X-Balance", "1250.00"],
])("lets the judge read what the header %s says: %s", async (header, value) => {
  expect(await shown(header, value)).toBe(value);
});

const basic = (login: string) => `Basic ${Buffer.from(login).toString("base64")}`;

it.each([
  ["X-Tenant", "k9Qz7Lw2Xv8Rb4Tn6Yp1", undefined, "[redacted]"],
  ["X-Gate", "hunter-4821", undefined, "[redacted]"],
  ["X-Gate", "our secret words", undefined, "[redacted]"],
  ["X-Password", "Open Sesame", undefined, "[redacted]"],
  ["Cookie", "theme=dark; sid=hush-4821", "dark hush-4821", "dark [redacted]"],
  ["Authorization", basic("ada:hush-4821"), "ada hush-4821", "ada [redacted]"],
  ["Authorization", basic("ada:password"), "ada:password, a password", "[redacted], a password"],
])("masks the secret in %s: %s", async (header, value, said, expected) => {
  expect(await shown(header, value, said)).toBe(expected);
});

it("sends the key in a model's params, and leaves their other text as it is", async () => {
  const model = await startService(() => ({ body: completion({ content: "Done" }) }));
  const params = { api_key: "params-key-1", stop: ["{{name}}"] };
  const { document, secrets } = extracted("agent", { model: "m", base_url: model.url, params });
  const { play } = await startEngine({}, { agent: document, secrets });
  await play({ user_script: ["Hi"], checks: [{ says: "done" }], dynamic_variables: { name: "Ada" } });
  expect(JSON.stringify(document)).not.toContain("params-key-1");
  expect(model.bodies()).toMatchObject([params]);
});
