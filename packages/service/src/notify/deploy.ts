import * as z from "zod";
import type { Deploy } from "#pipeline/runs";

export const deploySchema = z.object({
  hook_id: z.string(),
  commit: z.string().optional(),
  url: z.string().optional(),
  environment: z.string().optional(),
  repository: z.string().optional(),
  ref: z.string().optional(),
}) satisfies z.ZodType<Deploy>;
