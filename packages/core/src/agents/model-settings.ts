import * as z from "zod";
import { headersSchema, secretReferenceSchema } from "../secrets/reference";
import { variablesSchema } from "../tests/schema";

export const timeoutSchema = z.number().positive().max(600).describe("Seconds that one call may take");

/** A model on an OpenAI-compatible server. Without `base_url` it is on the host's own endpoint. */
export const modelSettingsSchema = z.object({
  model: z.string().min(1),
  api: z.enum(["chat", "responses"]).optional().describe("Chat Completions (default) or the Responses API"),
  base_url: z.url({ protocol: /^https?$/ }).optional(),
  api_key_env: z.string().min(1).optional().describe("The environment variable that holds the key"),
  api_key: secretReferenceSchema.optional(),
  headers: headersSchema.optional(),
  dynamic_variables: variablesSchema.optional().describe("Values for the variables in headers"),
  params: z
    .record(z.string(), z.unknown())
    .refine((params) => !params.stream, "Rehearse reads a model's reply whole. Remove stream from params")
    .refine(
      (params) => (params.n ?? 1) === 1,
      "A trial takes one reply. Remove n from params, and set repeat",
    )
    .refine(
      (params) => !["model", "messages", "input"].some((key) => key in params),
      "Rehearse writes a request's model, messages and input itself. Remove them from params",
    )
    .optional()
    .describe("Added to every request, unchanged"),
  timeout_secs: timeoutSchema.optional(),
});
export type ModelSettings = z.infer<typeof modelSettingsSchema>;
