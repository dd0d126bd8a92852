import {
  BatchGetItemCommand,
  BatchWriteItemCommand,
  ConditionalCheckFailedException,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  ScanCommand,
} from "@aws-sdk/client-dynamodb";
import type { Condition, Item, Key, Table } from "#pipeline/ports";
import { inBatches } from "./batches";
import { type Attributes, attributesOf, itemOf, keyAttributes, newWriter } from "./dynamo-item";

const KEYS_PER_BATCH = 100;
const WRITES_PER_BATCH = 25;
/** DynamoDB's limits on keys, in bytes. A caller's id can be anything, and one that cannot be stored is absent. */
const MAX_PARTITION_BYTES = 2048;
const MAX_SORT_BYTES = 1024;

const fits = (text: string, bytes: number) => text !== "" && Buffer.byteLength(text) <= bytes;
const isStorable = ({ partition, sort }: Key) =>
  fits(partition, MAX_PARTITION_BYTES) && fits(sort, MAX_SORT_BYTES);
const nameOf = ({ partition, sort }: Key) => JSON.stringify([partition, sort]);

/** A batch may not name a key twice. */
const distinct = (keys: Key[]) => [
  ...new Map(keys.filter(isStorable).map((key) => [nameOf(key), keyAttributes(key)])).values(),
];

function expressionOf({ version }: Condition): { test: string; values: Attributes } {
  const now = { ":now": { N: String(Date.now()) } };
  if (version === 0) return { test: "attribute_not_exists(pk) OR expires <= :now", values: now };
  return {
    test: "version = :version AND (attribute_not_exists(expires) OR expires > :now)",
    values: { ...now, ":version": { N: String(version) } },
  };
}

/** Resolves to the refusal if the write's condition did not hold. */
async function refusalOf(write: Promise<unknown>): Promise<ConditionalCheckFailedException | undefined> {
  try {
    await write;
    return undefined;
  } catch (error) {
    if (error instanceof ConditionalCheckFailedException) return error;
    throw error;
  }
}

export function dynamoTable(client: DynamoDBClient, TableName: string): Table {
  return {
    async get(key) {
      if (!isStorable(key)) return undefined;
      const command = new GetItemCommand({ TableName, Key: keyAttributes(key), ConsistentRead: true });
      return itemOf((await client.send(command)).Item);
    },

    async getMany(keys) {
      const found = new Map<string, Item>();
      await inBatches(distinct(keys), KEYS_PER_BATCH, async (Keys) => {
        const RequestItems = { [TableName]: { Keys, ConsistentRead: true } };
        const { Responses, UnprocessedKeys } = await client.send(new BatchGetItemCommand({ RequestItems }));
        for (const item of Responses?.[TableName]?.map(itemOf) ?? []) if (item) found.set(nameOf(item), item);
        return UnprocessedKeys?.[TableName]?.Keys ?? [];
      });
      return keys.map((key) => found.get(nameOf(key)));
    },

    async put(write, condition) {
      const writer = newWriter();
      const expression = condition && expressionOf(condition);
      const command = new PutItemCommand({
        TableName,
        Item: attributesOf(write, writer),
        // The SDK repeats a request whose response was lost, and the repeat must not lose to the first attempt.
        ConditionExpression: expression && `${expression.test} OR writer = :writer`,
        ExpressionAttributeValues: expression && { ...expression.values, ":writer": writer },
      });
      return !(await refusalOf(client.send(command)));
    },

    async delete(key, condition) {
      if (!isStorable(key)) return !condition?.version;
      const expression = condition && expressionOf(condition);
      const command = new DeleteItemCommand({
        TableName,
        Key: keyAttributes(key),
        ConditionExpression: expression?.test,
        ExpressionAttributeValues: expression?.values,
        ReturnValuesOnConditionCheckFailure: expression && "ALL_OLD",
      });
      const refusal = await refusalOf(client.send(command));
      // A repeated request that finds nothing has most likely come after its own first attempt.
      return !refusal || ((refusal.$metadata.attempts ?? 1) > 1 && !refusal.Item);
    },

    deleteMany: (keys) =>
      inBatches(distinct(keys), WRITES_PER_BATCH, async (batch) => {
        const RequestItems = { [TableName]: batch.map((Key) => ({ DeleteRequest: { Key } })) };
        const { UnprocessedItems } = await client.send(new BatchWriteItemCommand({ RequestItems }));
        return (
          UnprocessedItems?.[TableName]?.flatMap(({ DeleteRequest }) =>
            DeleteRequest?.Key ? [DeleteRequest.Key] : [],
          ) ?? []
        );
      }),

    async scanLasting(prefix, after) {
      const command = new ScanCommand({
        TableName,
        FilterExpression: "begins_with(pk, :prefix) AND attribute_not_exists(expires)",
        ExpressionAttributeValues: { ":prefix": { S: prefix } },
        ExclusiveStartKey: after && keyAttributes(after),
        ConsistentRead: true,
      });
      const { Items = [], LastEvaluatedKey: last } = await client.send(command);
      const next = last && { partition: String(last.pk?.S), sort: String(last.sk?.S) };
      return { items: Items.flatMap((image) => itemOf(image) ?? []), next };
    },

    async query({ partition, prefix = "", after = "", descending = false, limit }) {
      // DynamoDB refuses to start outside the prefix. From there, the page has all of the prefix or none of it.
      const start = after.startsWith(prefix) ? after : "";
      const isPast = after !== start && after < prefix === descending;
      if (isPast || !isStorable({ partition, sort: start || prefix || "any" })) return { items: [] };
      const command = new QueryCommand({
        TableName,
        KeyConditionExpression: prefix ? "pk = :partition AND begins_with(sk, :prefix)" : "pk = :partition",
        ExpressionAttributeValues: {
          ":partition": { S: partition },
          ...(prefix && { ":prefix": { S: prefix } }),
        },
        ExclusiveStartKey: start ? keyAttributes({ partition, sort: start }) : undefined,
        ScanIndexForward: !descending,
        Limit: limit,
        ConsistentRead: true,
      });
      const { Items = [], LastEvaluatedKey } = await client.send(command);
      return { items: Items.flatMap((image) => itemOf(image) ?? []), next: LastEvaluatedKey?.sk?.S };
    },
  };
}
