import { once } from "node:events";
import { createServer, request as httpRequest, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export interface AwsRequest {
  /** The access key id that signed it. Each function has its own name as its key. */
  caller: string;
  /** As IAM writes it, such as `dynamodb:PutItem`. */
  operation: string;
  path: string;
  body: string;
}

export interface AwsResponse {
  status: number;
  headers?: IncomingMessage["headers"];
  body: string | Buffer;
}

/** Sends a request on to the emulator, perhaps with another body. */
export type Forward = (body?: string) => Promise<AwsResponse>;

/** Answers a request in the emulator's place, or alters it. Undefined drops the connection. */
export type Interceptor = (request: AwsRequest, forward: Forward) => Promise<AwsResponse | undefined>;

export interface AwsProxy {
  url: string;
  /** Every request, with the body of its answer. */
  log: (AwsRequest & { answer: string })[];
  /** The first sees each request first. */
  interceptors: Interceptor[];
  close(): Promise<void>;
}

/** Our only POST deletes many objects. */
const s3Operations: Record<string, string> = {
  GET: "GetObject",
  PUT: "PutObject",
  DELETE: "DeleteObject",
  POST: "DeleteObject",
};

function describe({ headers, method = "", url = "" }: IncomingMessage, body: Buffer): AwsRequest {
  const [, caller = "", service] =
    /Credential=([^/]+)\/\d+\/[^/]+\/(\w+)/.exec(headers.authorization ?? "") ?? [];
  const action =
    String(headers["x-amz-target"] ?? "").split(".")[1] ??
    (url.includes("list-type=") ? "ListBucket" : s3Operations[method]);
  return { caller, operation: `${service}:${action}`, path: url, body: body.toString() };
}

function relay(
  target: string,
  { method, url, headers }: IncomingMessage,
  body: Buffer,
): Promise<AwsResponse> {
  const { expect, ...passed } = headers;
  const options = { method, headers: { ...passed, "content-length": body.length }, agent: false };
  return new Promise((resolve, reject) => {
    const sent = httpRequest(`${target}${url}`, options, (response) => {
      const { connection, "content-length": length, "transfer-encoding": coding, ...kept } = response.headers;
      buffer(response).then(
        (body) => resolve({ status: response.statusCode ?? 500, headers: kept, body }),
        reject,
      );
    });
    sent.on("error", reject).end(body);
  });
}

/**
 * Stands between the SDK and moto, and is where tests count requests and inject faults. Neither moto's DynamoDB nor
 * its SQS is thread-safe, so their requests go through one at a time, but for receives, which may be long polls.
 */
export async function startProxy(target: string): Promise<AwsProxy> {
  const log: AwsProxy["log"] = [];
  const interceptors: Interceptor[] = [];
  let lastInLine: Promise<unknown> = Promise.resolve();

  const answer = async (incoming: IncomingMessage): Promise<AwsResponse | undefined> => {
    const bytes = await buffer(incoming);
    const request = describe(incoming, bytes);
    const send = (body: string) => {
      const go = () => relay(target, incoming, body === request.body ? bytes : Buffer.from(body));
      if (request.operation.startsWith("s3:") || request.operation === "sqs:ReceiveMessage") return go();
      const turn = lastInLine.then(go, go);
      lastInLine = turn;
      return turn;
    };
    const pass = async ([next, ...rest]: Interceptor[], body: string): Promise<AwsResponse> => {
      if (!next) return send(body);
      const response = await next({ ...request, body }, (changed = body) => pass(rest, changed));
      if (!response) throw new Error("The connection is to be dropped.");
      return response;
    };
    const response = await pass(interceptors, request.body).catch(() => undefined);
    log.push({ ...request, answer: String(response?.body ?? "") });
    return response;
  };

  const server = createServer(async (incoming, outgoing) => {
    const response = await answer(incoming).catch(() => undefined);
    if (response) outgoing.writeHead(response.status, response.headers).end(response.body);
    else outgoing.destroy();
  });
  server.keepAliveTimeout = 600_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    log,
    interceptors,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
