import { join } from "node:path";
import { expect, it } from "vitest";
import { library } from "#service/documents/library";
import { tools } from "#service/documents/tools";
import { variables } from "#service/documents/variables";
import { embeddedBackend } from "#test/embedded-backend";
import { openSaved, saved, savedProject } from "../upgrades/saved-store";

it.each([
  ["/v1/convai/agent-testing", "PUT"],
  ["/v1/convai/agents", "PUT"],
  ["/v1/convai/tools", "PATCH"],
  ["/v1/convai/environment-variables", "PATCH"],
  ["/v1/hooks", "PUT"],
  ["/v1/subscriptions", "PATCH"],
])("a document that commit d1180bb stored under %s has an ETag that guards it", async (home, method) => {
  const ports = embeddedBackend(join(savedProject().directory, ".rehearse"));
  const { request } = openSaved({ ...ports, now: () => Date.now() });
  const list = JSON.parse(await (await request(home, saved.keys.write)).text());
  const [listed] = Object.values(list).find(Array.isArray) ?? [];
  const path = `${home}/${listed.id ?? listed.agent_id}`;
  const read = await request(path, saved.keys.write);
  const document = JSON.parse(await read.text());
  const headers = { "if-match": read.headers.get("etag") };
  expect(headers["if-match"]).toBe(`"${listed.etag ?? document.version_id}"`);

  const changed = home.endsWith("subscriptions") ? { enabled: false } : { ...document, name: "changed" };
  const write = async () =>
    (await request(path, saved.keys.write, { method, headers, body: JSON.stringify(changed) })).status;
  expect([await write(), await write()]).toEqual([200, 412]);
});

it("shows a read-only key no credential that commit d1180bb left as text in a test or a variable", async () => {
  const services = { ...embeddedBackend(join(savedProject().directory, ".rehearse")), now: () => Date.now() };
  const { request } = openSaved(services);
  const request_headers = { "X-Gate": "{{gate}}", "X-Door": { env_var_label: "door" } };
  const tool_config = {
    type: "webhook",
    name: "old",
    api_schema: { url: "http://127.0.0.1:9/", request_headers },
  };
  const test = { name: "old", dynamic_variables: { api_token: "hush-1", gate: "hush-2", customer: "Dana" } };
  const variable = { label: "door", type: "string" as const, values: { production: "hush-3" } };
  await tools(services).edit(
    "old",
    () => ({ tool_config }),
    (filed) => [{ ...filed, name: "old", type: "webhook", uses: {} }],
  );
  await library(services).edit(
    "old",
    () => test,
    (filed) => [{ ...filed, name: "old", type: "llm" }],
  );
  await variables(services).edit(
    "old",
    () => variable,
    (filed) => [{ ...filed, label: "door", type: "string", environments: ["production"] }],
  );

  const read = async (key: string) => {
    const answers = await Promise.all([
      request("/v1/convai/agent-testing/old", key),
      request("/v1/tests/bulk-read", key, { method: "POST", body: '{"entity_ids": ["old"]}' }),
      request("/v1/convai/environment-variables/old", key),
      request("/v1/convai/environment-variables", key),
    ]);
    return Promise.all(answers.map(async (answer) => (await answer.text()).match(/hush-\d|Dana/g)));
  };
  const whole = ["hush-1", "hush-2", "Dana"];
  expect(await read(saved.keys.write)).toEqual([whole, whole, ["hush-3"], ["hush-3"]]);
  expect(await read(saved.keys.read)).toEqual([["Dana"], ["Dana"], null, null]);
});
