import * as z from "zod";

export const nameSchema = z.string().trim().min(1).max(1000);
export const idSchema = z.string().min(1).max(200);
export const tagsSchema = z.array(z.string().max(200)).max(100);

export const accessInfoSchema = z
  .object({ is_creator: z.boolean(), creator_name: z.string(), creator_email: z.string(), role: z.string() })
  .meta({ id: "AccessInfo" });

/** A server has keys but no users or workspaces. The official SDK insists on these all the same. */
export const ACCESS_INFO = { is_creator: true, creator_name: "Rehearse", creator_email: "", role: "admin" };
export const WORKSPACE_ID = "rehearse";

export const unixSeconds = (milliseconds: number) => Math.floor(milliseconds / 1000);
