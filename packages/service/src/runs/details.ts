import * as z from "zod";
import type { Run } from "#pipeline/runs";

/** What the API notes on the runs that it starts, under `origin.invocation`. */
const detailsSchema = z.object({
  title: z.string().optional(),
  branch_id: z.string().optional(),
  version_id: z.string().optional(),
  folder: z.object({ id: z.string(), name: z.string() }).optional(),
  is_draft: z.boolean().optional(),
  parent_run_id: z.string().optional(),
});
export type Details = z.infer<typeof detailsSchema>;

export function detailsOf({ origin }: Pick<Run, "origin">): Details {
  return (origin.invocation !== undefined && detailsSchema.safeParse(origin.invocation).data) || {};
}
