import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Webhook } from "standardwebhooks";
import { expect, it, onTestFinished, vi } from "vitest";
import type { TrialDetail } from "#service/schemas/runs";
import { bundleFunctions } from "#test/aws/bundles";
import { askingPlan, call, reportOf, startPlan } from "#test/aws/drive";
import { patiently, useStack } from "#test/aws/use-stack";
import { builtCli } from "#test/rehearse";
import { scratchDirectory } from "#test/scratch";
import { type Received, startStandInServer } from "#test/stand-in-server";

const deploy = useStack();

async function bundled(directory = scratchDirectory()) {
  const bundles = await bundleFunctions(directory);
  onTestFinished(async () => void (await bundles.kill()));
  return bundles;
}

it("takes a request to a signed webhook, with each bundle in a Node 24 process", async () => {
  const { launch, printed } = await bundled();
  const stack = await deploy(
    { agent: ({ last }) => (last === "t0" ? "Yes." : "No.") },
    { launch, workers: 1 },
  );
  const deliveries: Received[] = [];
  const recipient = await startStandInServer((request) => ({ status: deliveries.push(request) && 200 }));
  onTestFinished(recipient.close);
  expect((await fetch(`${stack.url}/v1/subscriptions`)).status).toBe(401);
  const { secret } = await call<{ secret: string }>(stack, "POST /v1/subscriptions", { url: recipient.url });

  const run = await startPlan(stack, askingPlan(2, 3));
  const { text, headers } = await vi.waitUntil(() => deliveries[0], patiently);
  const signed = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, `${value}`]));
  expect(new Webhook(secret).verify(text, signed)).toMatchObject({
    type: "run.completed",
    data: { run_id: run, verdict: "failed", totals: { passed: 3, failed: 3 } },
  });
  const { transcript } = await call<TrialDetail>(stack, `GET /v1/trials/${run}-1-2`);
  expect(transcript?.turns).toMatchObject([{ role: "agent", text: "No." }]);
  expect(stack.model.requests[0]?.headers.authorization).toBe("Bearer dummy-key");
  await stack.lambdas.Sweep.invoke({});
  expect(await stack.lambdas.DeadLetters.invoke({ Records: [] })).toEqual({ batchItemFailures: [] });

  const lines = printed()
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(
    expect.objectContaining({ level: "INFO", run_id: run, trial_id: `${run}-1-2` }),
  );
  expect(lines).toContainEqual(
    expect.objectContaining({ _aws: expect.anything(), JobsDone: expect.anything() }),
  );
  expect(printed()).not.toMatch(/dummy-key|of-the-stack|whsec_/);
});

it("serves the dashboard from beside the API's bundle", async () => {
  const directory = scratchDirectory();
  mkdirSync(join(directory, "web"));
  writeFileSync(join(directory, "web/index.html"), "<title>é</title>");
  const stack = await deploy({}, { launch: (await bundled(directory)).launch });
  const page = await fetch(`${stack.url}/runs/some-run`);
  expect([page.headers.get("content-encoding"), await page.text()]).toEqual(["gzip", "<title>é</title>"]);
});

it("puts the dashboard's files into an HTML report, and gzips one that a Lambda could not return", async () => {
  const directory = scratchDirectory();
  const script = `/* ${"é".repeat(3_100_000)} */`;
  mkdirSync(join(directory, "web"));
  writeFileSync(join(directory, "web/report.js"), script);
  writeFileSync(join(directory, "web/report.css"), "p{margin:0}");
  const stack = await deploy(
    { agent: () => "No." },
    { launch: (await bundled(directory)).launch, workers: 1 },
  );
  const run = await startPlan(stack, askingPlan(1, 1));
  await reportOf(stack, run);
  const response = await fetch(`${stack.url}/v1/runs/${run}/report/html`, {
    headers: { "xi-api-key": stack.key },
  });
  expect(response.headers.get("content-encoding")).toBe("gzip");
  const html = await response.text();
  const parts = [script, "<style>p{margin:0}</style>", `["${run}-0-0",{`];
  expect(parts.map((part) => html.includes(part))).toEqual([true, true, true]);
});

it("gives a killed worker's trials to another once their leases have run out", async () => {
  const { launch, kill } = await bundled();
  const stack = await deploy(
    { agent: ({ index }) => (index < 4 ? { raw: { hang: true } } : "Yes.") },
    {
      launch,
      workers: 1,
      trialBatch: { size: 4, windowMs: 60_000 },
      workerTimeoutMs: 10_000,
      trialVisibilitySeconds: 8,
    },
  );
  const run = await startPlan(stack, askingPlan(2, 2));
  await vi.waitUntil(() => stack.model.counts.agent === 4, patiently);
  await kill("Worker");
  expect((await reportOf(stack, run)).totals).toEqual({ passed: 4, failed: 0, errored: 0, skipped: 0 });
  expect(stack.model.counts.agent).toBe(8);
});

it("leaves the AWS SDK out of the command", () => {
  const directory = dirname(builtCli);
  const modules = readdirSync(directory).filter((file) => file.endsWith(".js"));
  expect(modules.length).toBeGreaterThan(1);
  const mentionsSdk = (file: string) => /@aws-sdk|@smithy/.test(readFileSync(join(directory, file), "utf8"));
  expect(modules.filter(mentionsSdk)).toEqual([]);
});
