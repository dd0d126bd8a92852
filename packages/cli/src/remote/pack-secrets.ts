import type { JsonObject } from "#core/data/json";
import type { Plan } from "#core/runs/plan";
import { secretReferenceSchema } from "#core/secrets/reference";
import { referencesOf, settingsIn } from "#service/secrets/settings-in";
import { defaultBaseUrl, secretValue } from "../run/host";
import type { Secrets } from "../run/secrets";

function holdsKey({ tools, dynamic_variables, ...settings }: JsonObject): boolean {
  return /"(api_key_env|env|secret|secret_id)":|\{\{\s*secret__/.test(
    JSON.stringify({ ...settings, prompt: undefined }),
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
  for (const model of [plan.agent, plan.judge, plan.simulator]) {
    // A model's own key is meant for this machine's endpoint, which need not be the server's.
    if (model && "model" in model && holdsKey(model)) model.base_url ??= defaultBaseUrl();
  }
  for (const located of settingsIn(plan)) {
    const [settings] = located;
    if (settings.api_key_env) settings.api_key ??= { env: settings.api_key_env };
    delete settings.api_key_env;
    for (const [written] of referencesOf(located)) {
      const reference = secretReferenceSchema.safeParse(written).data;
      if (!reference) continue;
      const name = "env" in reference ? `env.${reference.env}` : reference.secret;
      const value = secretValue(reference, secrets);
      if (value !== undefined) values[name] = value;
      delete written.env;
      written.secret = name;
    }
  }
  return { plan, values };
}
