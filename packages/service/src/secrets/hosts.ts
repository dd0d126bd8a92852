import { isObject, type JsonObject, valueAt } from "#core/data/json";
import { isEndpoint, type Located, settingsIn, variablesOf } from "#core/secrets/places";
import { secretVariablesOf } from "#core/secrets/variables";
import type { Variables } from "#core/tests/schema";
import { fillTemplate } from "#core/text/template";
import type { VariableDocument } from "../schemas/variables";

/** For each variable that is sent as a credential, the URLs that it goes to. They may hold variables themselves. */
export type SecretUse = Record<string, string[]>;

const isCalled = (located: Located) => isEndpoint(located) || "model" in located[0];

/** `endpoint` serves the models that name no URL. */
export function urlsIn(document: unknown, endpoint?: string): string[] {
  return [...settingsIn(document)].filter(isCalled).flatMap(([{ url, base_url, mcp, model, auth }]) => {
    const address = url ?? base_url ?? mcp ?? (typeof model === "string" ? endpoint : undefined);
    return [address, valueAt(auth, "oauth.token_url")].filter((one) => typeof one === "string");
  });
}

/** ElevenLabs' webhooks and custom models. */
export function wireEndpointsIn(document: unknown): JsonObject[] {
  const isWire = ([settings, path]: Located) =>
    "request_headers" in settings || path.at(-1) === "api_schema" || path.at(-1) === "custom_llm";
  return [...settingsIn(document)]
    .filter(isWire)
    .flatMap(([settings]) => (typeof settings.url === "string" ? [settings] : []));
}

/** Each user is an agent of ours, or one of ElevenLabs' endpoints. */
export function secretUseOf(users: object[]): SecretUse {
  const uses = new Map<string, string[]>();
  for (const user of users) {
    for (const name of secretVariablesOf({ agent: user }))
      uses.set(name, [...(uses.get(name) ?? []), ...urlsIn(user)]);
  }
  return Object.fromEntries(uses);
}

/** Of a stored agent or tool. */
export function secretUseIn(document: unknown): SecretUse {
  const own = isObject(document) && document.agent;
  return secretUseOf(isObject(own) ? [own] : wireEndpointsIn(document));
}

export const variableSetsIn = (document: unknown): Variables[] =>
  [...settingsIn(document)].flatMap((located) => [...variablesOf(located)].map(([variables]) => variables));

/** The values of `system__env_` variables, in each environment. */
export function environmentSets(variables: VariableDocument[]): Variables[] {
  const environments = new Set(variables.flatMap(({ values }) => Object.keys(values)));
  return [...environments].map((environment) =>
    Object.fromEntries(
      variables.map(({ label, values }) => [
        `system__env_${label}`,
        values[environment] ?? values.production,
      ]),
    ),
  );
}

/** The origins that these URLs can come to. One that depends on a variable with no value is left out. */
export function originsOf(urls: string[], variableSets: Variables[]): string[] {
  const defaults: Variables = Object.assign({}, ...variableSets.toReversed());
  const originOf = (url: string) => {
    // A socket's secrets go in its handshake, which is an HTTP request.
    const origin = URL.parse(url)?.origin.replace(/^ws/, "http");
    return origin?.startsWith("http") && !/[{*]/.test(origin) ? [origin] : [];
  };
  const origins = [...new Set(urls)].flatMap((url) => {
    const fixed = originOf(url);
    if (fixed.length > 0) return fixed;
    return variableSets.flatMap((variables) =>
      originOf(fillTemplate(fillTemplate(url, variables), defaults)),
    );
  });
  return [...new Set(origins)].sort();
}
