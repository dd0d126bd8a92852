import { ScanCommand } from "@aws-sdk/client-dynamodb";
import { ListObjectsV2Command } from "@aws-sdk/client-s3";
import { expect, it, onTestFinished, vi } from "vitest";
import { dynamoTable } from "#aws/dynamo-table";
import { DAY_MS } from "#service/retention/age";
import type { Account } from "#test/aws/account";
import { askingPlan, reportOf, startPlan } from "#test/aws/drive";
import { useStack } from "#test/aws/use-stack";
import { clientOf } from "#test/server";

const startStack = useStack();

async function keysWith({ clients, table, bucket }: Account, text: string): Promise<string[]> {
  const { Items = [] } = await clients.dynamo.send(new ScanCommand({ TableName: table }));
  const { Contents = [] } = await clients.s3.send(new ListObjectsV2Command({ Bucket: bucket }));
  const keys = [...Items.map(({ pk, sk }) => `${pk?.S} ${sk?.S}`), ...Contents.map(({ Key }) => String(Key))];
  return keys.filter((key) => key.includes(text));
}

it("deletes one run on request and another past its retention, within the functions' roles", async () => {
  let skippedMs = 0;
  const realNow = Date.now;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + skippedMs);
  onTestFinished(() => clock.mockRestore());
  const stack = await startStack({ agent: () => "yes" }, { variables: { REHEARSE_RETENTION: "30d" } });
  const { account, lambdas } = stack;
  const [asked, aged] = [await startPlan(stack, askingPlan(3, 10)), await startPlan(stack, askingPlan(2, 2))];
  for (const run of [asked, aged]) await reportOf(stack, run);
  await vi.waitUntil(async () => (await keysWith(account, "active-runs")).length === 0, { timeout: 60_000 });
  const table = dynamoTable(account.clients.dynamo, account.table);
  const oldKey = { partition: "idempotency#with-no-expiry", sort: "0" };
  await table.put({ ...oldKey, version: 1, data: {} });

  await clientOf(stack.url, stack.key).json(`DELETE /v1/runs/${asked}`);
  await lambdas.Sweep.invoke({});
  expect(await keysWith(account, asked)).toEqual([`deletions ${asked}`]);
  expect(await reportOf(stack, aged)).toMatchObject({ totals: { passed: 4 } });
  expect(await table.get(oldKey)).toBeDefined();

  skippedMs = 31 * DAY_MS;
  await lambdas.Sweep.invoke({});
  expect(await keysWith(account, "run_")).toEqual([]);
  expect(await table.get(oldKey)).toBeUndefined();
});
