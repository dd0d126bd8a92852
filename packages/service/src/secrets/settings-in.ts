import { isObject, type JsonObject } from "#core/data/json";
import type { Problem } from "#core/data/problem";
import { isSecretName } from "#core/secrets/reference";

export type Path = Problem["path"];
export type Located = [JsonObject, Path];

/** These hold users' own data, which may use the same words as settings do. */
const dataFields = new Set([
  "baseline",
  "checks",
  "dynamic_variables",
  "function",
  "headers",
  "mocks",
  "parameters",
  "params",
  "path_params_schema",
  "query_params_schema",
  "recordings",
  "request",
  "request_body_schema",
  "request_headers",
]);

/** Every mapping of a document that may hold settings: URLs, headers, keys and variables. */
export function* settingsIn(node: unknown, path: Path = []): Generator<Located> {
  if (Array.isArray(node)) {
    for (const [index, item] of node.entries()) yield* settingsIn(item, [...path, index]);
  }
  if (!isObject(node)) return;
  const holdsNames = path.at(-1) === "environments";
  if (!holdsNames) yield [node, path];
  for (const [key, value] of Object.entries(node)) {
    if (typeof value === "object" && (holdsNames || !dataFields.has(key)))
      yield* settingsIn(value, [...path, key]);
  }
}

/** ElevenLabs keeps an agent's and a tool's variables one level further down than a test's. */
export function* variablesOf([{ dynamic_variables: variables }, path]: Located): Generator<Located> {
  if (!isObject(variables)) return;
  yield [variables, [...path, "dynamic_variables"]];
  // The official SDK does not convert these keys, so its users may well send them in camel case.
  for (const field of ["dynamic_variable_placeholders", "dynamicVariablePlaceholders"]) {
    if (isObject(variables[field])) yield [variables[field], [...path, "dynamic_variables", field]];
  }
}

/** Every mapping that stands where a reference to a secret may. */
export function* referencesOf(located: Located): Generator<Located> {
  const [settings, path] = located;
  if (isObject(settings.api_key)) yield [settings.api_key, [...path, "api_key"]];
  for (const field of ["headers", "request_headers", "values"]) {
    for (const [name, value] of Object.entries(isObject(settings[field]) ? settings[field] : {})) {
      if (isObject(value)) yield [value, [...path, field, name]];
    }
  }
  for (const [variables, place] of variablesOf(located)) {
    for (const [name, value] of Object.entries(variables)) {
      if (isSecretName(name) && isObject(value)) yield [value, [...place, name]];
    }
  }
}
