import { createVariable, deleteVariable, patchVariable } from "#service/documents/edit-variables";
import { getVariable, listVariables } from "#service/documents/variables";
import { dependentsSchema } from "#service/schemas/dependents";
import {
  variableBodySchema,
  variablePageSchema,
  variablePatchSchema,
  variableQuerySchema,
  variableViewSchema,
} from "#service/schemas/variables";
import { route } from "../route";

const one = { response: variableViewSchema, etag: true };

export const environmentVariableRoutes = [
  route(
    "GET /v1/convai/environment-variables",
    {
      summary: "List environment variables, newest first",
      query: variableQuerySchema,
      response: variablePageSchema,
    },
    ({ context, query }) => listVariables(context.services, query),
  ),

  route(
    "POST /v1/convai/environment-variables",
    {
      summary: "Make an environment variable",
      body: variableBodySchema,
      keepsUnknownKeys: true,
      ...one,
      creates: true,
    },
    ({ context, body, idempotency }) => createVariable(context, body, idempotency),
  ),

  route(
    "GET /v1/convai/environment-variables/{id}",
    { summary: "Get an environment variable", ...one },
    ({ context, params }) => getVariable(context.services, params.id),
  ),

  route(
    "PATCH /v1/convai/environment-variables/{id}",
    {
      summary: "Change a variable's values, or with a label make it with this id",
      body: variablePatchSchema,
      ...one,
    },
    ({ context, params, body, expected }) => patchVariable(context, params.id, body, expected),
  ),

  route(
    "DELETE /v1/convai/environment-variables/{id}",
    { summary: "Delete an environment variable", response: dependentsSchema, etag: true },
    ({ context, params, expected }) => deleteVariable(context.services, params.id, expected),
  ),
];
