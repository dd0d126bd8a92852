import * as z from "zod";
import { parseTrialId, type TrialKey } from "#core/runs/trial-id";
import { invalid, notFound } from "#service/refusal";
import { getMark, markTrial, removeMark } from "#service/results/marks";
import { pinTrial } from "#service/results/pin-trial";
import { markViewSchema, pinnedSchema } from "#service/schemas/findings";
import { nameSchema } from "#service/schemas/shared";
import { route } from "../route";

function keyOf(id: string): TrialKey {
  const key = id.length <= 200 ? parseTrialId(id) : undefined;
  if (!key) throw notFound("trial", id);
  return key;
}

export const trialReviewRoutes = [
  route(
    "POST /v1/trials/{id}/pin",
    {
      summary: "Draft a one-turn test of the moment at which a trial failed",
      access: "read",
      body: z.object({
        turn: z
          .int()
          .min(0)
          .optional()
          .describe("An index into the transcript's turns. By default, the failed check's"),
        name: nameSchema.optional(),
        keep_personal_data: z.boolean().optional(),
      }),
      response: pinnedSchema,
    },
    async ({ context, params, body: { keep_personal_data: keepPersonalData, ...request } }) => {
      const pinned = await pinTrial(context.services, keyOf(params.id), { ...request, keepPersonalData });
      if (!pinned) throw notFound("finished trial", params.id);
      if ("problem" in pinned)
        throw invalid([{ path: pinned.needsTurn ? ["turn"] : [], message: pinned.problem }]);
      return pinned;
    },
  ),

  route(
    "GET /v1/trials/{id}/mark",
    { summary: "Get a trial's mark", response: markViewSchema },
    async ({ context, params }) => ({
      mark: (await getMark(context.services.table, keyOf(params.id))) ?? null,
    }),
  ),

  route(
    "PUT /v1/trials/{id}/mark",
    {
      summary: "Mark a trial's verdict right or wrong, for calibration. The verdict stays as it is",
      body: z.object({ mark: z.enum(["right", "wrong"]), note: z.string().max(2000).optional() }),
      response: markViewSchema,
    },
    async ({ context: { services }, params, body }) => {
      const mark = await markTrial(services, keyOf(params.id), { ...body, marked_at: services.now() });
      if (!mark) throw notFound("graded trial", params.id);
      return { mark };
    },
  ),

  route("DELETE /v1/trials/{id}/mark", { summary: "Take a trial's mark away" }, ({ context, params }) =>
    removeMark(context.services.table, keyOf(params.id)),
  ),
];
