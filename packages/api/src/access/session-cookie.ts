import type { Context as Http } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { lifetimeSecs } from "#service/access/sessions";
import type { Context } from "#service/context";

/** Browsers share cookies between ports, so each port's server has a name of its own. */
function cookieName({ req }: Http): string {
  return `rehearse_session${new URL(req.url).port}`;
}

function attributes({ settings }: Context, { req }: Http) {
  // Behind a proxy that ends TLS, the request itself is plain HTTP.
  const clues = [req.url, req.header("x-forwarded-proto"), req.header("origin") ?? settings.publicUrl];
  const secure = clues.some((clue) => clue?.startsWith("https"));
  return { httpOnly: true, sameSite: "Strict", secure, path: "/" } as const;
}

export const sessionToken = (http: Http) => getCookie(http, cookieName(http));

export function setSessionCookie(context: Context, http: Http, token: string): void {
  setCookie(http, cookieName(http), token, { ...attributes(context, http), maxAge: lifetimeSecs.sessions });
}

export function clearSessionCookie(context: Context, http: Http): void {
  deleteCookie(http, cookieName(http), attributes(context, http));
}

/**
 * SameSite does not tell one port or subdomain from another, so a write with a cookie must also come from our own
 * origin. Browsers send Sec-Fetch-Site only over HTTPS and to localhost, and Origin with every write.
 */
export function isFromOwnPage({ settings }: Context, { req }: Http): boolean {
  const site = req.header("sec-fetch-site");
  if (site) return site === "same-origin";
  return [req.url, settings.publicUrl].some((url) => url && new URL(url).origin === req.header("origin"));
}
