import * as z from "zod";
import { storedToolSchema } from "#core/tools/schema";
import { pageFields } from "../paging";
import { accessInfoSchema } from "./shared";

export const toolBodySchema = storedToolSchema.omit({ id: true }).meta({ id: "Tool" });
export type ToolDocument = z.infer<typeof toolBodySchema>;

export const toolViewSchema = toolBodySchema
  .extend({
    id: z.string(),
    access_info: accessInfoSchema,
    usage_stats: z.object({ avg_latency_secs: z.number() }),
  })
  .meta({ id: "StoredTool" });
export type ToolView = z.infer<typeof toolViewSchema>;

export const toolPageSchema = z.object({ tools: z.array(toolViewSchema), ...pageFields });
export type ToolPage = z.infer<typeof toolPageSchema>;
