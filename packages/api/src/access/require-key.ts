import type { Context as Http, MiddlewareHandler } from "hono";
import { type ApiKey, findKey, type Keyring } from "#service/access/keys";
import { keyOfSession } from "#service/access/sessions";
import type { Context } from "#service/context";
import { refusal } from "#service/refusal";
import { hideFromReader } from "#service/secrets/hide-stored";
import { isFromOwnPage, sessionToken } from "./session-cookie";

export function keyringOf({ services, settings }: Context): Keyring {
  return { table: services.table, configured: settings.apiKey };
}

export const unauthorised = (message: string) => refusal("unauthorised", "invalid_api_key", message);

function tokenIn({ req }: Http): string | undefined {
  return req.header("xi-api-key") || /^Bearer +(.+)$/i.exec(req.header("authorization") ?? "")?.[1];
}

/** The key in the request's headers, whatever cookie came with it. */
export async function presentedKey(context: Context, http: Http): Promise<ApiKey> {
  const token = tokenIn(http);
  if (!token) throw unauthorised("This needs a key, in an xi-api-key header or as a Bearer token.");
  const key = await findKey(keyringOf(context), token);
  if (key) return key;
  throw unauthorised("This server has no such key. It may have been revoked.");
}

/** The key that the request presents, or else the one with which its browser signed in. */
export async function callersKey(context: Context, http: Http): Promise<ApiKey> {
  const session = tokenIn(http) ? undefined : sessionToken(http);
  if (!session) return presentedKey(context, http);
  const key = await keyOfSession(keyringOf(context), session);
  if (!key) throw unauthorised("The session has ended. Sign in again.");
  if (["GET", "HEAD"].includes(http.req.method) || isFromOwnPage(context, http)) return key;
  throw refusal(
    "forbidden",
    "cross_origin_request",
    "A session can make changes only from the server's own pages.",
  );
}

/** The routes that give documents whole, in which the first release stored some credentials as text. */
const givesDocuments =
  /^\/v1\/(convai\/(agents|tools|agent-testing\/|environment-variables)|tests\/bulk-read)/;

export function requireKey(context: Context, access: ApiKey["access"]): MiddlewareHandler {
  return async (http, next) => {
    const key = await callersKey(context, http);
    if (access === "write" && key.access !== "write") {
      throw refusal(
        "forbidden",
        "read_only_key",
        `The key "${key.name}" is read-only, and this needs one that may write.`,
      );
    }
    await next();
    if (key.access === "read" && http.res.ok && givesDocuments.test(http.req.path)) {
      const documents: object = JSON.parse(await http.res.text());
      await hideFromReader(context, documents);
      http.res = Response.json(documents);
    }
  };
}
