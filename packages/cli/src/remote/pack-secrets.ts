import type { ModelSettings } from "#core/agents/model-settings";
import type { Plan } from "#core/runs/plan";
import { extractSecrets } from "#core/secrets/extract-secrets";
import { placesOf, referenceAt, referencesIn, settingsIn } from "#core/secrets/places";
import { isSecretVariable, roles, secretReferenceSchema } from "#core/secrets/reference";
import { variablesSentBy } from "#core/secrets/variables";
import { defaultBaseUrl, secretValue } from "../run/host";
import type { Secrets } from "../run/secrets";

function holdsKey({ dynamic_variables: variables, ...model }: ModelSettings): boolean {
  const isSecret = (name: string) => isSecretVariable(name, variables?.[name]);
  const places = [...placesOf([model, []])];
  return (
    Boolean(model.api_key_env) ||
    places.some((place) => referenceAt(place) || variablesSentBy(place).some(isSecret))
  );
}

/**
 * A server reads no environment, so each `{env}` becomes a named secret, and the values that this machine has
 * travel beside the plan. A name with no value here is one of the server's own secrets.
 */
export function packSecrets(
  original: Plan,
  secrets: Secrets,
): { plan: Plan; values: Record<string, string> } {
  const plan = structuredClone(original);
  const values: Record<string, string> = {};
  for (const role of roles) {
    const model = plan[role];
    if (!model || !("model" in model) || model.base_url || !holdsKey(model)) continue;
    // A model's own key is meant for this machine's endpoint, which need not be the server's.
    const aimed = extractSecrets(
      { ...model, base_url: defaultBaseUrl() },
      (path) => [role, ...path].join("."),
      { secretVariables: new Set() },
    );
    Object.assign(model, aimed.document);
    Object.assign(values, aimed.secrets);
  }
  for (const [settings] of settingsIn(plan)) {
    if (settings.api_key_env) settings.api_key ??= { env: settings.api_key_env };
    delete settings.api_key_env;
  }
  for (const [written] of referencesIn(plan)) {
    const reference = secretReferenceSchema.safeParse(written).data;
    if (!reference) continue;
    const name = "env" in reference ? `env.${reference.env}` : reference.secret;
    const value = secretValue(reference, secrets);
    if (value !== undefined) values[name] = value;
    delete written.env;
    delete written.digest;
    written.secret = name;
  }
  return { plan, values };
}
