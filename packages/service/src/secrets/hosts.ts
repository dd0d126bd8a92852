import type { JsonObject } from "#core/data/json";
import type { Variables } from "#core/tests/schema";
import { fillTemplate } from "#core/text/template";
import type { VariableDocument } from "../schemas/variables";
import { type Located, settingsIn, variablesOf } from "./settings-in";

/** For each `secret__` variable, the URLs whose headers use it. They may hold variables themselves. */
export type SecretUse = Record<string, string[]>;

/** `endpoint` serves the models that name no URL. */
export function urlsIn(document: unknown, endpoint?: string): string[] {
  return [...settingsIn(document)].flatMap(([{ url, base_url, model }]) => {
    const address = url ?? base_url ?? (typeof model === "string" ? endpoint : undefined);
    return typeof address === "string" ? address : [];
  });
}

/** ElevenLabs' webhooks and custom models. */
export function wireEndpointsIn(document: unknown): JsonObject[] {
  const isEndpoint = ([settings, path]: Located) =>
    "request_headers" in settings || path.at(-1) === "api_schema" || path.at(-1) === "custom_llm";
  return [...settingsIn(document)]
    .filter(isEndpoint)
    .flatMap(([settings]) => (typeof settings.url === "string" ? [settings] : []));
}

/** Each user is an agent of ours, or one of ElevenLabs' endpoints. */
export function secretUseOf(users: unknown[]): SecretUse {
  const uses: SecretUse = {};
  for (const user of users) {
    for (const name of new Set(JSON.stringify(user).match(/secret__[\p{L}\p{N}_.-]*/gu))) {
      uses[name] = [...(uses[name] ?? []), ...urlsIn(user)];
    }
  }
  return uses;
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
    const origin = URL.parse(url)?.origin;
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
