import { expect, it } from "vitest";
import { workspace } from "#test/rehearse";
import { startServer, TEST_KEY } from "#test/server";
import { helpTest } from "./fixtures";

it("gives a transcript and an HTML report that outgrow an answer, or says how to get them", async () => {
  const space = workspace(
    {
      "rehearse.yaml": { agent: { type: "module", file: "agent.mjs" }, tests: [helpTest] },
      "agent.mjs": 'export default () => "I can help. ".repeat(520_000);',
    },
    { REHEARSE_API_KEY: TEST_KEY },
  );
  const [server, { stdout }] = await Promise.all([
    startServer({ space }),
    space.rehearse(["run", "--html", "local.html"]),
  ]);
  const run = /run_\w+/.exec(stdout)?.[0];
  const local = space.read("local.html");
  expect(local.length).toBeGreaterThan(6_240_000);

  // Compared as booleans, since a failure would print megabytes.
  const download = `GET /v1/runs/${run}/report/html`;
  expect((await (await server.request(download)).text()) === local).toBe(true);
  await space.rehearse(["show", "--html", "remote.html", "--server", server.url]);
  expect(space.read("remote.html") === local).toBe(true);

  const plain = await server.request(download, undefined, {
    "xi-api-key": server.key,
    "accept-encoding": "identity",
  });
  expect([plain.status, await plain.json()]).toMatchObject([
    422,
    {
      detail: [
        { type: "response_too_large", msg: expect.stringContaining(`rehearse show ${run} --html FILE`) },
      ],
    },
  ]);
});
