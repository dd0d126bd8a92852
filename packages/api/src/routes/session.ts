import type { Context as Http } from "hono";
import * as z from "zod";
import { type ApiKey, keySchema } from "#service/access/keys";
import { endSession, redeemSignInLink, startSession } from "#service/access/sessions";
import type { Context } from "#service/context";
import { callersKey, keyringOf, presentedKey, unauthorised } from "../access/require-key";
import { clearSessionCookie, sessionToken, setSessionCookie } from "../access/session-cookie";
import { route } from "../route";

const sessionSchema = z.object({ key: keySchema }).meta({ id: "Session" });

/** Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first. */
const ownPage = z.string().regex(/^\/(?![/\\])[!-~]*$/, "Give a path on this server");

async function signIn(context: Context, http: Http, key: ApiKey): Promise<void> {
  setSessionCookie(context, http, await startSession(context.services.table, key));
}

export const sessionRoutes = [
  route(
    "POST /v1/session",
    { summary: "Sign a browser in with the key in the headers", access: "read", response: sessionSchema },
    async ({ context, http }) => {
      const key = await presentedKey(context, http);
      await signIn(context, http, key);
      return sessionSchema.parse({ key });
    },
  ),

  route(
    "GET /v1/session",
    { summary: "Tell which key the caller uses", response: sessionSchema },
    async ({ context, http }) => sessionSchema.parse({ key: await callersKey(context, http) }),
  ),

  route("DELETE /v1/session", { summary: "Sign out", access: "read" }, async ({ context, http }) => {
    const token = sessionToken(http);
    if (token) await endSession(context.services.table, token);
    clearSessionCookie(context, http);
  }),

  route(
    "GET /v1/session/link",
    {
      summary: "Sign a browser in with a one-time link",
      access: "public",
      query: z.object({ token: z.string().optional(), page: ownPage.optional() }),
    },
    async ({ context, http, query: { token, page = "/" } }) => {
      if (!token) throw unauthorised("This needs the token of a sign-in link.");
      const key = await redeemSignInLink(keyringOf(context), token);
      if (!key) return http.redirect("/?link=expired", 303);
      await signIn(context, http, key);
      return http.redirect(page, 303);
    },
  ),
];
