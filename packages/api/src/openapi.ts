import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import * as z from "zod";
import { errorSchema } from "./error-response";
import type { Route } from "./route";

const methods = { GET: "get", POST: "post", PUT: "put", PATCH: "patch", DELETE: "delete" } as const;
const json = (schema: z.ZodType) => ({ "application/json": { schema } });

function describeRoute({ method, path, summary, access, query, body, response }: Route): RouteConfig {
  const names = path.match(/(?<=\{)\w+/g) ?? [];
  const success: RouteConfig["responses"] = response
    ? { 200: { description: "Success", content: json(response) } }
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
      body: body && { content: json(body) },
    },
    responses: { ...success, "4XX": { description: "Refused", content: json(errorSchema) } },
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
