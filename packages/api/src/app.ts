import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { StoreError } from "#pipeline/ports";
import type { Context } from "#service/context";
import { MAX_BODY_BYTES } from "#service/limits";
import { Refusal, refusal } from "#service/refusal";
import { requireKey } from "./access/require-key";
import { serveDashboard } from "./dashboard";
import { bodyOfRefusal, errorBody, SERVER_HEADER, statusOfRefusal } from "./error-response";
import { routes } from "./route-table";

const limitBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError(http) {
    // The rest of the body is never read, so the connection can carry no other request.
    http.header("connection", "close");
    throw refusal(
      "too_large",
      "body_too_large",
      `The body is larger than the limit of ${MAX_BODY_BYTES} bytes.`,
    );
  },
});

/** The whole HTTP API. A host serves its `fetch`. */
export function createApp(context: Context): Hono {
  const app = new Hono();
  for (const { method, path, access, respond } of routes) {
    const pattern = path.replace(/\{(\w+)\}/g, ":$1");
    if (access !== "public") app.on(method, pattern, requireKey(context, access));
    if (method !== "GET") app.on(method, pattern, limitBody);
    const deletes = method === "DELETE" || path.endsWith("-delete");
    app.on(method, pattern, async (http) => {
      const response = await respond(context, http);
      if (deletes) await context.services.embedded?.erase();
      response.headers.set(SERVER_HEADER, "1");
      return response;
    });
  }
  if (context.readAsset) app.get("*", serveDashboard(context.readAsset));
  app.notFound(({ req }) => {
    const known = routes.some(({ path }) =>
      new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`).test(req.path),
    );
    const message = `There is no ${req.method} ${req.path}. See /v1/openapi.json.`;
    throw known
      ? refusal("wrong_method", "method_not_allowed", message)
      : refusal("not_found", "route_not_found", message);
  });
  app.onError((error, http) => {
    if (error instanceof Refusal) return http.json(bodyOfRefusal(error), statusOfRefusal[error.kind]);
    context.reportFault(error);
    if (error instanceof StoreError) {
      const message =
        "The server cannot write to its store. Its disk may be full, and its log has the cause.";
      return http.json(errorBody("store_unavailable", message), 503);
    }
    return http.json(errorBody("internal_error", "The server failed. Its log has the cause."), 500);
  });
  return app;
}
