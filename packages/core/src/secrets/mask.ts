import { withDigests } from "./digests";
import { extractSecrets } from "./extract-secrets";
import { MASK, roles } from "./reference";
import { secretVariablesOf } from "./variables";

export type Roles = { [Role in (typeof roles)[number]]?: unknown };

/** A copy with references that lead nowhere in place of its credentials, and the values that were taken. */
export function mask<Document>(original: Document, secretVariables?: Set<string>) {
  const { document, secrets } = extractSecrets(original, (path) => `${MASK} ${path.join(".")}`, {
    secretVariables,
  });
  return {
    document: withDigests(document, new Map(Object.entries(secrets))),
    values: Object.values(secrets),
  };
}

export function maskSettings<Settings extends Roles>(settings: Settings): Settings {
  const secretVariables = secretVariablesOf(settings);
  const masked = roles.flatMap((role) =>
    settings[role] ? [[role, mask(settings[role], secretVariables).document]] : [],
  );
  return { ...settings, ...Object.fromEntries(masked) };
}
