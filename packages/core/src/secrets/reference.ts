import * as z from "zod";

/** Says where a secret is kept. Records hold these, and the value is looked up for each call. */
export const secretReferenceSchema = z.union([
  z.strictObject({ env: z.string().min(1), prefix: z.string().optional() }),
  z.strictObject({ secret: z.string().min(1), prefix: z.string().optional() }),
]);
export type SecretReference = z.infer<typeof secretReferenceSchema>;

/** Text may hold variables, `secret__` ones included. The last three forms are ElevenLabs'. */
const headerValueSchema = z.union([
  z.string(),
  secretReferenceSchema,
  z.object({ secret_id: z.string() }),
  z.object({ variable_name: z.string() }),
  z.object({ env_var_label: z.string() }),
]);
export type HeaderValue = z.infer<typeof headerValueSchema>;

export const headersSchema = z.record(z.string(), headerValueSchema);

/** A variable with such a name holds a credential, which may go into headers and nowhere else. */
export function isSecretName(variable: string): boolean {
  return variable.startsWith("secret__");
}
