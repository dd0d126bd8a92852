import { expect, it } from "vitest";
import { completion } from "#test/stand-in-model";
import { startTlsFront } from "#test/stand-in-proxy";
import { startEngine, startService, user } from "#test/stand-in-trial";

const saysHello = { chat_history: [user("Hi")], checks: [{ says: "hello" }] };
const hello = () => ({ body: completion({ content: "Hello" }) });

it("stops the run at an untrusted certificate, and names NODE_EXTRA_CA_CERTS", async () => {
  const model = await startService(hello);
  const { url } = await startTlsFront(model.url);
  for (const agent of [{ base_url: url }, { type: "http", url }]) {
    const { play } = await startEngine({}, { agent });
    expect((await play(saysHello)).fatal).toMatch(/not trusted: self.signed.*NODE_EXTRA_CA_CERTS/);
  }
  expect(model.requests).toEqual([]);
});
