export type SecretName = "ApiKey" | "SecretKey" | "OpenAiApiKey";

export interface FunctionSpec {
  /** A file in packages/aws/src/functions. */
  file: string;
  timeoutSeconds: number;
  memoryMb: number;
  secrets: SecretName[];
  /** All that its code may do to the table, the bucket and the queues. The tests on the emulator deny the rest. */
  actions: string[];
}

const everyFunction = ["dynamodb:GetItem", "dynamodb:PutItem", "s3:GetObject", "sqs:SendMessage"];
const writeBlobs = ["s3:PutObject", "s3:DeleteObject"];
const wholeTable = ["dynamodb:BatchGetItem", "dynamodb:Query", "dynamodb:DeleteItem"];
const deleteRuns = [...wholeTable, ...writeBlobs, "dynamodb:BatchWriteItem"];

export const functions = {
  Api: {
    file: "api",
    // An HTTP API stops waiting after 30 seconds.
    timeoutSeconds: 29,
    memoryMb: 2048,
    secrets: ["ApiKey", "SecretKey", "OpenAiApiKey"],
    actions: [...everyFunction, ...deleteRuns],
  },
  Worker: {
    file: "worker",
    // Longer trials pause and go on elsewhere. A crashed worker's trials wait about this long for another.
    timeoutSeconds: 300,
    memoryMb: 1024,
    secrets: ["SecretKey", "OpenAiApiKey"],
    actions: [...everyFunction, ...writeBlobs],
  },
  Jobs: {
    file: "worker",
    // Finishing a run reads every one of its results.
    timeoutSeconds: 600,
    memoryMb: 2048,
    secrets: ["SecretKey", "OpenAiApiKey"],
    actions: [...everyFunction, ...wholeTable, ...writeBlobs],
  },
  Aggregator: {
    file: "aggregator",
    timeoutSeconds: 60,
    memoryMb: 1024,
    secrets: [],
    actions: [...everyFunction, "dynamodb:BatchGetItem"],
  },
  DeadLetters: {
    file: "dead-letters",
    timeoutSeconds: 60,
    memoryMb: 512,
    secrets: ["SecretKey"],
    actions: [...everyFunction, ...writeBlobs],
  },
  Sweep: {
    file: "sweep",
    // A repair may queue a whole run again.
    timeoutSeconds: 900,
    memoryMb: 1024,
    secrets: [],
    // It scans once, for idempotency keys that were stored with no expiry.
    actions: [...everyFunction, ...deleteRuns, "dynamodb:Scan"],
  },
} satisfies Record<string, FunctionSpec>;

export type FunctionName = keyof typeof functions;

export const RESULTS_PER_BATCH = 1000;
