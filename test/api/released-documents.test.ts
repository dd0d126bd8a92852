import { join } from "node:path";
import { expect, it } from "vitest";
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
