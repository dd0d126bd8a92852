import * as z from "zod";
import type { Run } from "#pipeline/runs";

/** The deploy for which a hook started a run. */
export const deploySchema = z.object({
  hook_id: z.string(),
  commit: z.string().optional(),
  url: z.string().optional(),
  environment: z.string().optional(),
  repository: z.string().optional(),
  ref: z.string().optional(),
});
export type Deploy = z.infer<typeof deploySchema>;

/** Where a run's verdict is posted on GitHub. It is fixed as the run starts, so a pending status is always settled. */
const commitStatusSchema = z.object({ url: z.url(), context: z.string(), token_secret: z.string() });
export type CommitStatus = z.infer<typeof commitStatusSchema>;

export const deployOf = (run: Run) => deploySchema.safeParse(run.origin.deploy).data;
export const commitStatusOf = (run: Run) => commitStatusSchema.safeParse(run.origin.commit_status).data;
