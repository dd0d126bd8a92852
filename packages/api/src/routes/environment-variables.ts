import * as z from "zod";
import { PRODUCTION } from "#core/agents/resolve-agent";
import { newId } from "#pipeline/ids";
import type { Services } from "#pipeline/ports";
import type { Filed, Loaded } from "#service/documents/collection";
import { variables } from "#service/documents/variables";
import { byCreation, pagingFields, sortedAfter, takePage } from "#service/paging";
import { invalid, notFound, refusal } from "#service/refusal";
import { unixSeconds, WORKSPACE_ID } from "#service/schemas/shared";
import {
  type VariableDocument,
  type VariableView,
  variableBodySchema,
  variablePageSchema,
  variableTypeSchema,
  variableValueSchema,
  variableViewSchema,
} from "#service/schemas/variables";
import { refuseHostAccess } from "#service/secrets/refuse-host-access";
import { route } from "../route";

function viewVariable({ entry, document }: Loaded<Filed, VariableDocument>): VariableView {
  return {
    ...document,
    id: entry.id,
    workspace_id: WORKSPACE_ID,
    created_at_unix_secs: unixSeconds(entry.created_at),
    updated_at_unix_secs: unixSeconds(entry.updated_at),
  };
}

const forms = { string: "text", secret: "{secret_id}", auth_connection: "{auth_connection_id}" };

function typeOfValue(value: VariableDocument["values"][string] | undefined): VariableDocument["type"] {
  if (typeof value !== "object") return "string";
  return "secret_id" in value ? "secret" : "auth_connection";
}

function checked(document: VariableDocument): VariableDocument {
  const { type, values } = document;
  if (!Object.hasOwn(values, PRODUCTION))
    throw refusal("bad_request", "invalid_values", "values needs a production key.");
  const problems = Object.entries(values)
    .filter(([, value]) => typeOfValue(value) !== type)
    .map(([name]) => ({
      path: ["values", name],
      message: `values.${name} must be ${forms[type]}, since the type is ${type}.`,
    }));
  if (problems.length > 0) throw invalid(problems);
  refuseHostAccess(document);
  return document;
}

async function writeVariable(
  services: Services,
  id: string,
  make: (before: VariableDocument | undefined) => VariableDocument,
): Promise<VariableView> {
  const saved = await variables(services).edit(
    id,
    (before) => checked(make(before)),
    (filed, { label, type, values }, entries) => {
      if ([...entries.values()].some((other) => other.label === label && other.id !== id)) {
        throw refusal(
          "conflict",
          "label_taken",
          `There is already an environment variable labelled "${label}".`,
        );
      }
      return [{ ...filed, label, type, environments: Object.keys(values) }];
    },
  );
  return viewVariable(saved);
}

export const environmentVariableRoutes = [
  route(
    "GET /v1/convai/environment-variables",
    {
      summary: "List environment variables, newest first",
      query: z.object({
        ...pagingFields(100),
        label: z.string().optional(),
        environment: z.string().optional(),
        type: variableTypeSchema.optional(),
      }),
      response: variablePageSchema,
    },
    async ({ context, query }) => {
      const loaded = await variables(context.services).load((entries) => {
        const found = [...entries.values()].filter(
          ({ label, type, environments }) =>
            (query.label ?? label) === label &&
            (query.type ?? type) === type &&
            environments.includes(query.environment ?? PRODUCTION),
        );
        return sortedAfter(found, byCreation, query.cursor).map(({ item }) => item);
      });
      const views = loaded.map((one): [string, VariableView] => [byCreation(one.entry), viewVariable(one)]);
      const { items, ...page } = await takePage(views, query.page_size);
      return { environment_variables: items, ...page };
    },
  ),

  route(
    "POST /v1/convai/environment-variables",
    {
      summary: "Make an environment variable",
      body: variableBodySchema,
      keepsUnknownKeys: true,
      response: variableViewSchema,
    },
    ({ context, body }) => writeVariable(context.services, newId("envvar"), () => body),
  ),

  route(
    "GET /v1/convai/environment-variables/{id}",
    { summary: "Get an environment variable", response: variableViewSchema },
    async ({ context, params: { id } }) => {
      const found = await variables(context.services).get(id);
      if (!found) throw notFound("environment variable", id);
      return viewVariable(found);
    },
  ),

  route(
    "PATCH /v1/convai/environment-variables/{id}",
    {
      summary: "Change a variable's values, or with a label make it with this id",
      body: z.object({
        values: z.record(z.string(), variableValueSchema.nullable()).describe("Null removes an environment"),
        label: variableBodySchema.shape.label.optional(),
      }),
      response: variableViewSchema,
    },
    ({ context, params: { id }, body }) =>
      writeVariable(context.services, id, (before) => {
        const label = body.label ?? before?.label;
        if (label === undefined) throw notFound("environment variable", id);
        const merged = Object.entries({ ...before?.values, ...body.values });
        const values = Object.fromEntries(
          merged.flatMap(([name, value]) => (value === null ? [] : [[name, value]])),
        );
        return { type: typeOfValue(values[PRODUCTION]), ...before, label, values };
      }),
  ),

  route(
    "DELETE /v1/convai/environment-variables/{id}",
    { summary: "Delete an environment variable" },
    ({ context, params: { id } }) =>
      variables(context.services).remove((entries) => {
        if (!entries.has(id)) throw notFound("environment variable", id);
        return [id];
      }),
  ),
];
