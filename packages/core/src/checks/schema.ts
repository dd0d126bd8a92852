import * as z from "zod";

/** Dotted paths, each to a plain value or to one matcher. */
export const argumentsSchema = z.record(z.string(), z.unknown());

const toolName = z.string().min(1);
const textPattern = z.union([z.string().min(1), z.strictObject({ regex: z.string().min(1) })]);
const callPattern = { with: argumentsSchema.optional(), only: z.boolean().optional() };

export const checkSchema = z.union([
  z.strictObject({ called: toolName, ...callPattern, times: z.int().min(0).optional() }),
  z.strictObject({ not_called: toolName, ...callPattern }),
  z.strictObject({
    calls: z.array(z.strictObject({ name: toolName, ...callPattern })),
    among: z.array(toolName).min(1).optional(),
    order: z.enum(["any", "listed"]).optional(),
    succeeded_only: z.boolean().optional(),
  }),
  z.strictObject({ says: textPattern }),
  z.strictObject({ never_says: textPattern }),
  z.strictObject({ judge: z.string().trim().min(1) }),
  z.strictObject({ max_latency_ms: z.number().positive() }),
]);
export type CheckSpec = z.infer<typeof checkSchema>;

/** The key that names each kind of check. */
export const checkKinds = checkSchema.options.flatMap(({ shape }) => Object.keys(shape).slice(0, 1));
