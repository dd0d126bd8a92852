import { expect, test } from "vitest";
import { embeddedBackend } from "#test/embedded-backend";
import { createServerHost } from "../server/server-host";
import { readServerSettings } from "../server/settings";
import { SecretStore } from "./secret-store";

const SECRET_KEY = "k".repeat(32);
const home = new URL("https://api.example.com/chat");
const elsewhere = new URL("https://other.example.com/");

async function storeWithToken() {
  const { table } = embeddedBackend();
  const secrets = new SecretStore(table, SECRET_KEY);
  await secrets.put({ name: "token", value: "first välue", hosts: ["api.example.com"] });
  return { table, secrets };
}

test("a value comes out only for one of its hosts", async () => {
  const { secrets } = await storeWithToken();
  expect(await secrets.reveal("token", home)).toBe("first välue");
  await expect(secrets.reveal("token", elsewhere)).rejects.toThrow("bound to api.example.com");
});

test("a change or a deletion is seen by the next call", async () => {
  const { secrets } = await storeWithToken();
  await secrets.reveal("token", home);
  await secrets.put({ name: "token", value: "", hosts: ["api.example.com"] });
  expect(await secrets.reveal("token", home)).toBe("");
  await secrets.delete("token");
  await expect(secrets.reveal("token", home)).rejects.toThrow('no secret "token"');
});

test("editing the stored hosts does not move a secret to them", async () => {
  const { table, secrets } = await storeWithToken();
  const key = { partition: "secrets", sort: "token" };
  const data = Object.assign({}, (await table.get(key))?.data, { hosts: [elsewhere.host] });
  await table.put({ ...key, version: 1, data });
  await expect(secrets.reveal("token", elsewhere)).rejects.toThrow("Save it again");
});

test("another secret key is named as the cause", async () => {
  const { table } = await storeWithToken();
  await expect(new SecretStore(table, "x".repeat(32)).reveal("token", home)).rejects.toThrow(
    "another REHEARSE_SECRET_KEY",
  );
});

test("a run's own secrets are not listed, and expire", async () => {
  const { secrets } = await storeWithToken();
  await secrets.put({ name: "run_1", value: "v", hosts: [home.host], expiresAt: Date.now() + 600_000 });
  await secrets.put({ name: "run_2", value: "v", hosts: [home.host], expiresAt: Date.now() - 1 });
  const names = [];
  for await (const { name } of secrets.list()) names.push(name);
  expect(names).toEqual(["token"]);
  expect(await secrets.reveal("run_1", home)).toBe("v");
  await expect(secrets.reveal("run_2", home)).rejects.toThrow("no secret");
});

test("a server's host refuses to read its environment", async () => {
  const { secrets } = await storeWithToken();
  const host = createServerHost(readServerSettings({ REHEARSE_SECRET_KEY: SECRET_KEY }), secrets);
  await expect(host.resolveSecret({ env: "PATH" }, home)).rejects.toThrow("does not read its environment");
  expect(await host.resolveSecret({ secret: "token" }, home)).toBe("first välue");
});
