import * as z from "zod";
import { type Route, route } from "../route";

const documentSchema = z
  .looseObject({ openapi: z.string(), info: z.looseObject({ title: z.string(), version: z.string() }) })
  .describe("An OpenAPI 3.1 document");

export const serviceRoutes = (allRoutes: () => Route[]) => [
  route(
    "GET /v1/health",
    {
      summary: "Tell that the server is up",
      access: "public",
      response: z.object({ status: z.literal("ok") }),
    },
    async () => ({ status: "ok" as const }),
  ),

  route("GET /v1/openapi.json", { summary: "Describe this API", response: documentSchema }, async () => {
    const { openApiDocument } = await import("../openapi");
    return documentSchema.parse(openApiDocument(allRoutes()));
  }),
];
