import { SendMessageBatchCommand, type SQSClient } from "@aws-sdk/client-sqs";
import { groupBy } from "#core/data/group-by";
import type { Message, Queue } from "#pipeline/ports";
import { inBatches } from "./batches";

const MESSAGES_PER_BATCH = 10;

/** `urlOf` chooses each message's queue. A group id on a standard queue turns on SQS's fair queues. */
export function sqsQueue(client: SQSClient, urlOf: (message: Message) => string): Queue {
  const sendBatch = async (QueueUrl: string, batch: Message[]): Promise<Message[]> => {
    const Entries = batch.map(({ body, group, delayMs }, position) => ({
      Id: String(position),
      MessageBody: body,
      MessageGroupId: group,
      DelaySeconds: delayMs && Math.ceil(delayMs / 1000),
    }));
    const { Failed = [] } = await client.send(new SendMessageBatchCommand({ QueueUrl, Entries }));
    const invalid = Failed.find(({ SenderFault }) => SenderFault);
    if (invalid) throw new Error(`SQS refused a message: ${invalid.Message ?? invalid.Code}`);
    return Failed.flatMap(({ Id }) => batch[Number(Id)] ?? []);
  };

  return {
    async send(messages) {
      for (const [url, ofQueue] of groupBy(messages, urlOf)) {
        await inBatches(ofQueue, MESSAGES_PER_BATCH, (batch) => sendBatch(url, batch));
      }
    },
  };
}
