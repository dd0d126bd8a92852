import { isObject } from "#core/data/json";
import { isSecretName } from "#core/secrets/reference";

export const MASK = "[redacted]";

/** A shorter value protects nothing, and is in every text. */
const SHORTEST_SECRET = 4;

/** These record the requests that were sent, with their credentials. No test needs them. */
const requestRecords = ["tool_details", "custom_llm_extra_body"];

const assignsSecret = (value: unknown) => isObject(value) && isSecretName(String(value.variable_name));

/** A conversation's JSON without its `secret__` variables, and with their values masked wherever else they stand. */
export function withoutSecrets(conversation: unknown): unknown {
  const whole = JSON.stringify(conversation);
  if (!/secret__|tool_details|custom_llm_extra_body/.test(whole)) return conversation;

  const found: unknown[] = [];
  const stripped = JSON.stringify(conversation, (key, value: unknown) => {
    if (isSecretName(key)) found.push(value);
    if (isSecretName(key) || requestRecords.includes(key)) return undefined;
    if (key !== "dynamic_variable_updates" || !Array.isArray(value)) return value;
    found.push(...value.filter(assignsSecret).flatMap((update) => [update.old_value, update.new_value]));
    return value.filter((update) => !assignsSecret(update));
  });
  const spellings = found
    .flatMap((secret) => (typeof secret === "string" ? secret.replace(/^(bearer|basic|token) +/i, "") : []))
    .flatMap((secret) =>
      secret.length < SHORTEST_SECRET ? [] : [secret, JSON.stringify(secret).slice(1, -1)],
    )
    .sort((a, b) => b.length - a.length);
  return JSON.parse(stripped, (key, value: unknown) =>
    typeof value === "string" && key !== "role"
      ? spellings.reduce((text, spelling) => text.replaceAll(spelling, MASK), value)
      : value,
  );
}
