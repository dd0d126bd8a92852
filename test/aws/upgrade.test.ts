import { join } from "node:path";
import { PutItemCommand } from "@aws-sdk/client-dynamodb";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { expect, it } from "vitest";
import { Database } from "#local/database";
import type { Account } from "#test/aws/account";
import { reportOf } from "#test/aws/drive";
import { motoBackend } from "#test/aws/moto-backend";
import { sweepAfterStall, useStack } from "#test/aws/use-stack";
import { expectWhole, saved, savedProject } from "../upgrades/saved-store";
import { bakery } from "../upgrades/scenario";

const startStack = useStack();

interface Row {
  partition: string;
  sort: string;
  version: number;
  data: string;
  expires_at: number | null;
}

/** Writes the release's records and blobs as its AWS ports did, and not through today's. */
async function copySavedStore({ clients, table: TableName, bucket: Bucket }: Account): Promise<void> {
  const database = new Database(join(savedProject().directory, ".rehearse"));
  // Only the embedded store's runs have owners.
  const items = database.prepare<Row>(`SELECT partition, sort, version, expires_at,
    iif(partition = 'runs', json_remove(data, '$.owner'), data) AS data FROM items`);
  for (const { partition, sort, version, data, expires_at } of items.all()) {
    const Item = {
      pk: { S: partition },
      sk: { S: sort },
      version: { N: String(version) },
      data: { S: data },
      writer: { S: "release" },
      ...(expires_at && {
        expires: { N: String(expires_at) },
        ttl: { N: String(Math.ceil(expires_at / 1000)) },
      }),
    };
    await clients.dynamo.send(new PutItemCommand({ TableName, Item }));
  }
  for (const { key, text } of database.prepare<{ key: string; text: string }>("SELECT * FROM blobs").all())
    await clients.s3.send(new PutObjectCommand({ Bucket, Key: key, Body: text }));
  database.close();
}

it("answers for everything in the release's store as the release did", async () => {
  const { account, stop } = await startStack();
  await stop();
  await copySavedStore(account);
  await expectWhole({ ...(await motoBackend(account)), now: () => Date.now() });
});

it("finishes a run that the release left half done", async () => {
  const stack = await startStack(bakery);
  await copySavedStore(stack.account);
  await sweepAfterStall(stack, saved.runs.cutOff);
  expect(await reportOf(stack, saved.runs.cutOff)).toMatchObject({
    verdict: "passed",
    totals: { passed: 6 },
  });
});
