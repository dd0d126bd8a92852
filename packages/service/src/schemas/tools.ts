import * as z from "zod";
import { storedToolSchema } from "#core/tools/schema";
import { pageFields, pagingFields } from "../paging";
import { accessInfoSchema } from "./shared";

export const toolBodySchema = storedToolSchema.omit({ id: true }).meta({ id: "Tool" });
export type ToolDocument = z.infer<typeof toolBodySchema>;

export const toolViewSchema = toolBodySchema
  .extend({
    id: z.string(),
    etag: z.string(),
    access_info: accessInfoSchema,
    usage_stats: z.object({ avg_latency_secs: z.number() }),
  })
  .meta({ id: "StoredTool" });
export type ToolView = z.infer<typeof toolViewSchema>;

export const toolPageSchema = z.object({ tools: z.array(toolViewSchema), ...pageFields });
export type ToolPage = z.infer<typeof toolPageSchema>;

export const toolQuerySchema = z.object({
  ...pagingFields(100),
  search: z.string().optional(),
  types: z.array(z.string()).optional(),
});
export type ToolQuery = z.infer<typeof toolQuerySchema>;
