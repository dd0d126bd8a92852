import * as z from "zod";
import { createBranch, patchBranch } from "#service/documents/edit-agents";
import { getBranch, getVersion, listBranches } from "#service/documents/view-agents";
import { flagSchema } from "#service/paging";
import {
  branchDetailSchema,
  branchPatchSchema,
  branchSchema,
  newBranchSchema,
  versionSchema,
} from "#service/schemas/agents";
import { route } from "../route";

const one = { response: branchDetailSchema, etag: true };

export const branchRoutes = [
  route(
    "GET /v1/convai/agents/{id}/branches",
    {
      summary: "List an agent's branches",
      query: z.object({
        include_archived: flagSchema.optional(),
        limit: z.coerce.number().int().min(1).default(100),
      }),
      response: z.object({ results: z.array(branchSchema), meta: z.object({ total: z.int() }) }),
    },
    ({ context, params, query }) => listBranches(context.services, params.id, query),
  ),

  route(
    "POST /v1/convai/agents/{id}/branches",
    {
      summary: "Start a branch from a version",
      body: newBranchSchema,
      keepsUnknownKeys: true,
      response: z.object({ created_branch_id: z.string(), created_version_id: z.string() }),
      creates: true,
    },
    ({ context, params, body, idempotency }) => createBranch(context, params.id, body, idempotency),
  ),

  route(
    "GET /v1/convai/agents/{id}/branches/{branch_id}",
    { summary: "Get a branch, with its latest versions", ...one },
    ({ context, params }) => getBranch(context.services, params.id, params.branch_id),
  ),

  route(
    "PATCH /v1/convai/agents/{id}/branches/{branch_id}",
    { summary: "Rename or archive a branch", body: branchPatchSchema, ...one },
    ({ context, params, body, expected }) =>
      patchBranch(context.services, params.id, params.branch_id, body, expected),
  ),

  route(
    "GET /v1/convai/agents/{id}/versions/{version_id}",
    { summary: "Describe a version of an agent", response: versionSchema },
    ({ context, params }) => getVersion(context.services, params.id, params.version_id),
  ),
];
