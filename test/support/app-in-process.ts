import { createApp } from "#api/app";
import type { Ports } from "#pipeline/ports";
import { SecretStore } from "#service/secrets/secret-store";
import { readServerSettings } from "#service/server/settings";

const KEY = "key-for-tests-0123456789";

export interface Answer {
  status: number;
  etag: string;
  // biome-ignore lint/suspicious/noExplicitAny: tests read whatever the wire carries
  body: any;
}

export type Send = (line: string, body?: unknown, headers?: Record<string, string>) => Promise<Answer>;

/** The API as one process would serve it. Several on the same ports share nothing in memory. */
export function appOn(
  { table, blobs, queue }: Ports,
  reportFault: (error: unknown) => void = console.error,
): Send {
  const settings = readServerSettings({
    OPENAI_BASE_URL: "http://127.0.0.1:9/v1",
    REHEARSE_API_KEY: KEY,
    REHEARSE_SECRET_KEY: "k".repeat(32),
  });
  const services = { table: { ...table }, blobs, queue, now: () => Date.now() };
  const app = createApp({
    services,
    settings,
    secrets: new SecretStore(table, settings.secretKey),
    reportFault,
  });
  return async (line, body, headers) => {
    const [method, path = ""] = line.split(" ");
    const response = await app.request(path, {
      method,
      body: JSON.stringify(body),
      headers: { "xi-api-key": KEY, ...headers },
    });
    const etag = response.headers.get("etag") ?? "";
    return { status: response.status, etag, body: JSON.parse((await response.text()) || "null") };
  };
}
