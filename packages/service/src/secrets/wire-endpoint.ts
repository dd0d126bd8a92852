import { fingerprint } from "#core/data/fingerprint";
import { isObject, type JsonObject } from "#core/data/json";
import { extractSecrets } from "#core/secrets/extract-secrets";
import type { Variables } from "#core/tests/schema";

/** Stores a value, and gives the name of its secret. */
type Keep = (label: string, value: string) => string;

/**
 * Replaces the credentials in one of ElevenLabs' webhooks or custom models. References take ElevenLabs' form, the
 * only one that its SDK reads. Returns the variables for those that stood inside a longer text.
 */
export function takeFromEndpoint(endpoint: JsonObject, keep: Keep): Variables {
  if (typeof endpoint.api_key === "string")
    endpoint.api_key = { secret_id: keep("api_key", endpoint.api_key) };
  const settings: JsonObject = { url: endpoint.url, headers: endpoint.request_headers };
  const { document, secrets } = extractSecrets(settings, (path) => JSON.stringify(path));
  const values = new Map(Object.entries(secrets));
  const takenValue = (reference: unknown) => {
    if (!isObject(reference)) return undefined;
    const value = values.get(String(reference.secret));
    return value === undefined ? undefined : `${reference.prefix ?? ""}${value}`;
  };

  const variables: Variables = {};
  const found = isObject(document.dynamic_variables) ? document.dynamic_variables : {};
  // An agent's tools share their variables, so each one's name must be its own.
  const renamed = (text: string) =>
    text.replace(/\{\{(secret__\w+)\}\}/g, (slot, variable: string) => {
      const value = takenValue(found[variable]);
      if (value === undefined) return slot;
      const secret = keep("word", value);
      variables[`secret__${fingerprint(secret)}`] = { secret };
      return `{{secret__${fingerprint(secret)}}}`;
    });

  endpoint.url = renamed(String(document.url));
  if (isObject(document.headers)) {
    const headers = Object.entries(document.headers).map(([name, header]) => {
      if (typeof header === "string") return [name, renamed(header)];
      const value = takenValue(header);
      return [name, value === undefined ? header : { secret_id: keep(name, value) }];
    });
    endpoint.request_headers = Object.fromEntries(headers);
  }
  return variables;
}

const REDACTED = "[redacted]";

/** A call in a history is never sent again, so its credentials are dropped. The official SDK reads only text there. */
export function withoutCredentials(details: JsonObject): JsonObject {
  const { dynamic_variables: _taken, ...kept } = extractSecrets(details, () => "").document;
  if (!isObject(kept.headers)) return kept;
  const headers = Object.entries(kept.headers).map(([name, value]) => [
    name,
    isObject(value) ? REDACTED : value,
  ]);
  return { ...kept, headers: Object.fromEntries(headers) };
}
