import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import * as z from "zod";
import { errorSchema } from "./error-response";
import { isConditional, type Route } from "./route";

const methods = { GET: "get", POST: "post", PUT: "put", PATCH: "patch", DELETE: "delete" } as const;
const json = (schema: z.ZodType) => ({ "application/json": { schema } });

const header = (description: string) => z.string().optional().describe(description);
const conditionHeaders = {
  "If-Match": header("The ETag that was read. If the document has changed or gone since, the answer is 412"),
  "If-None-Match": header("With *, the answer is 412 if the document exists"),
};
const idempotencyHeaders = {
  "Idempotency-Key": header("Requests with the same key make one thing. A key is kept for 7 days"),
};
const etagHeaders = z.object({ ETag: z.string().describe("To send as If-Match with a change") });
const stale = {
  description: "The document is not as If-Match or If-None-Match expects",
  content: json(errorSchema),
};

function describeRoute(route: Route): RouteConfig {
  const { method, path, summary, access, query, body, response, etag, creates } = route;
  const hasConditions = access === "write" && isConditional(route);
  const headers = etag && method !== "DELETE" ? etagHeaders : undefined;
  const names = path.match(/(?<=\{)\w+/g) ?? [];
  const success: RouteConfig["responses"] = response
    ? { 200: { description: "Success", headers, content: json(response) } }
    : { "2XX": { description: "Success" } };
  return {
    method: methods[method],
    path,
    summary,
    security: access === "public" ? [] : [{ apiKey: [] }, { bearer: [] }],
    "x-access": access,
    request: {
      params: z.object(Object.fromEntries(names.map((name) => [name, z.string()]))),
      query,
      headers: z.object({ ...(hasConditions && conditionHeaders), ...(creates && idempotencyHeaders) }),
      body: body && { content: json(body) },
    },
    responses: {
      ...success,
      ...(hasConditions && { 412: stale }),
      "4XX": { description: "Refused", content: json(errorSchema) },
    },
  };
}

export function openApiDocument(routes: Route[]): object {
  const app = new OpenAPIHono();
  const registry = app.openAPIRegistry;
  registry.registerComponent("securitySchemes", "apiKey", {
    type: "apiKey",
    in: "header",
    name: "xi-api-key",
  });
  registry.registerComponent("securitySchemes", "bearer", { type: "http", scheme: "bearer" });
  for (const route of routes) registry.registerPath(describeRoute(route));
  return app.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "Rehearse", version: "1" } });
}
