import * as z from "zod";
import { pageFields, pagingFields } from "../paging";

const variableTypeSchema = z.enum(["string", "secret", "auth_connection"]);

const variableValueSchema = z.union([
  z.string(),
  z.object({ secret_id: z.string() }),
  z.object({ auth_connection_id: z.string() }),
]);

export const variableBodySchema = z.object({
  type: variableTypeSchema,
  label: z.string().trim().min(1).max(200),
  values: z.record(z.string().min(1).max(200), variableValueSchema).describe("By environment"),
});
export type VariableDocument = z.infer<typeof variableBodySchema>;

export const variableViewSchema = variableBodySchema
  .extend({
    id: z.string(),
    etag: z.string(),
    workspace_id: z.string(),
    created_at_unix_secs: z.int(),
    updated_at_unix_secs: z.int(),
  })
  .meta({ id: "EnvironmentVariable" });
export type VariableView = z.infer<typeof variableViewSchema>;

export const variablePageSchema = z.object({
  environment_variables: z.array(variableViewSchema),
  ...pageFields,
});
export type VariablePage = z.infer<typeof variablePageSchema>;

export const variableQuerySchema = z.object({
  ...pagingFields(100),
  label: z.string().optional(),
  environment: z.string().optional(),
  type: variableTypeSchema.optional(),
});
export type VariableQuery = z.infer<typeof variableQuerySchema>;

export const variablePatchSchema = z.object({
  values: z.record(z.string(), variableValueSchema.nullable()).describe("Null removes an environment"),
  label: variableBodySchema.shape.label.optional(),
});
export type VariablePatch = z.infer<typeof variablePatchSchema>;
