import type { ContentfulStatusCode } from "hono/utils/http-status";
import * as z from "zod";
import { factsSchema } from "#core/data/problem-schema";
import type { Refusal, RefusalKind } from "#service/refusal";
import { dependentSchema } from "#service/schemas/dependents";

const MAX_PROBLEMS = 50;

/** ElevenLabs' two error bodies: a list for a 422, and one reason for the rest. */
export const errorSchema = z
  .object({
    detail: z.union([
      z.array(
        z.object({
          loc: z.array(z.union([z.string(), z.int()])),
          msg: z.string(),
          type: z.string(),
          ctx: factsSchema.optional(),
        }),
      ),
      z.object({ status: z.string(), message: z.string(), dependents: z.array(dependentSchema).optional() }),
    ]),
  })
  .meta({ id: "Error" });
export type ErrorBody = z.infer<typeof errorSchema>;

export const statusOfRefusal: Record<RefusalKind, ContentfulStatusCode> = {
  bad_request: 400,
  unauthorised: 401,
  forbidden: 403,
  not_found: 404,
  wrong_method: 405,
  conflict: 409,
  stale: 412,
  too_large: 413,
  invalid: 422,
};

export const errorBody = (code: string, message: string): ErrorBody => ({
  detail: { status: code, message },
});

export function bodyOfRefusal({ kind, code, message, problems, dependents }: Refusal): ErrorBody {
  if (kind !== "invalid") return { detail: { status: code, message, dependents } };
  const detail = problems.slice(0, MAX_PROBLEMS).map(({ path, part = "body", message: msg, facts }) => ({
    loc: path ? [part, ...path] : [],
    msg,
    type: code,
    ctx: facts,
  }));
  return { detail };
}

/** On every answer that succeeds, so that a client aimed at some other service can tell. */
export const SERVER_HEADER = "x-rehearse";
