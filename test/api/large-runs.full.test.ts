import { expect, test } from "vitest";
import { invocationSchema } from "#service/schemas/invocations";
import {
  AGENTS,
  addAgent,
  addTest,
  finished,
  helpful,
  INVOCATIONS,
  refusalOf,
  runToEnd,
  serveWithModel,
} from "./served";

/** Lambda's limit, on an answer whose body is a string in JSON. */
const fitsLambda = (body: string) => Buffer.byteLength(JSON.stringify({ body })) < 6 * 1024 * 1024;

test("an invocation that outgrows a response lists every trial, and drops the passes' transcripts first", async () => {
  const { server } = await serveWithModel({ agent: () => `I can help. ${'"é" '.repeat(10_000)}` });
  await addTest(server, helpful("passes"));
  await addTest(server, helpful("fails", { checks: [{ says: "refund" }] }));
  const run = await runToEnd(server, await addAgent(server), { repeat_count: 40 });
  const body = await (await server.request(`GET ${INVOCATIONS}/${run.id}`)).text();
  const { test_runs, transcripts_omitted } = invocationSchema.parse(JSON.parse(body));
  const bare = test_runs.filter(({ agent_responses }) => !agent_responses);
  expect(fitsLambda(body)).toBe(true);
  expect(test_runs).toHaveLength(80);
  expect(new Set(bare.map(({ status }) => status))).toEqual(new Set(["passed"]));
  expect(transcripts_omitted).toBe(bare.length);
});

test("a run too large to list starts all the same, and what cannot be sent whole names the paged route", async () => {
  const { server } = await serveWithModel({ agent: () => ({ raw: { hang: true } }) });
  const agent = await addAgent(server);
  for (let index = 0; index < 60; index++) await addTest(server, helpful(`test ${index}`));
  const tests = [{ test_id: "root" }];
  const started = await server.json(`POST ${AGENTS}/${agent}/run-tests`, { tests, repeat_count: 1000 });
  const paged = `/v1/runs/${started.id}/trials`;
  expect(started).toMatchObject({ pending_count: 60_000, notice: expect.stringContaining(paged) });
  expect(started.test_runs[0].status).toBe("pending");
  expect(await refusalOf(server.request(`GET ${INVOCATIONS}/${started.id}`))).toContain(paged);
  expect(await refusalOf(server.request(`GET /v1/runs/${started.id}/report`))).toMatch(/^409/);

  await server.json(`POST ${INVOCATIONS}/${started.id}/cancel`);
  expect(await finished(server, started.id)).toMatchObject({ skipped: 60_000, verdict: "inconclusive" });
  expect(await refusalOf(server.request(`GET /v1/runs/${started.id}/report/json`))).toMatch(
    new RegExp(`^422 .*${paged}`),
  );
  const ids = new Set<string>();
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page = await server.json(`GET ${paged}?page_size=10000&cursor=${cursor}`);
    for (const { id } of page.trials) ids.add(id);
    cursor = page.next_cursor;
  }
  expect(ids.size).toBe(60_000);
});
