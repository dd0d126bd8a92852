import { isObject } from "#core/data/json";
import type { Problem } from "#core/data/problem";
import { looksRandom, namesCredential } from "#core/secrets/guess";
import { maskWithin, spellingsOf } from "#core/secrets/mask-values";
import { isSecretName } from "#core/secrets/reference";
import { grouped } from "#core/text/wording";

/** These record the requests that were sent, with their credentials. No test needs them. */
const requestRecords = ["tool_details", "custom_llm_extra_body"];

const assignsSecret = (value: unknown) => isObject(value) && isSecretName(String(value.variable_name));

/** A test needs these. A customer's password is personal data, and gets a stand-in. */
const neededName = /passw|pwd|passcode|passphrase|page|next|cursor|continuation|(id|number|code)$/i;

/** A name up to its value, in JSON that is escaped any number of times, in a URL's query or in a sentence. */
const naming = /(?<![\w-])([\w-]{3,40}(?: key)?)\\*"?(?: ?[:=]| is) ?\\*["']?(?:(?:bearer|basic|token) )?/gi;

/** The tokens that stand after a credential's name, as in `"access_token": …`, `?sig=…` and "my API key is …". */
function tokensIn(json: string): string[] {
  const value = /[\w.~+/%-]*\w=*/y;
  return Array.from(json.matchAll(naming)).flatMap(({ 0: lead, 1: name = "", index }) => {
    if (!namesCredential(name) || neededName.test(name)) return [];
    value.lastIndex = index + lead.length;
    const [token = ""] = value.exec(json) ?? [];
    return looksRandom(token) ? token : [];
  });
}

/** Each is looked for in all of a conversation's text. */
const MAX_TOKENS = 1000;

export function tooManyCredentials(conversation: unknown): Problem[] {
  const { size } = new Set(tokensIn(JSON.stringify(conversation)));
  const message = `A conversation may hold ${grouped(MAX_TOKENS)} different credentials, and this has ${grouped(size)}. Split it.`;
  return size > MAX_TOKENS ? [{ path: [], message }] : [];
}

/** A conversation's JSON without the variables that hold credentials, and with those masked wherever else they stand. */
export function withoutCredentials<Conversation>(conversation: Conversation): Conversation {
  const whole = JSON.stringify(conversation);
  const found: unknown[] = tokensIn(whole);
  if (found.length === 0 && !/secret__|tool_details|custom_llm_extra_body/.test(whole)) return conversation;

  // Left in a test, a masked variable would take the place of the agent's own.
  const isOpen = ([name, value]: [string, unknown]) =>
    isSecretName(name) || !namesCredential(name) || tokensIn(JSON.stringify({ [name]: value })).length === 0;
  const stripped = JSON.stringify(conversation, (key, value: unknown) => {
    if (isSecretName(key)) found.push(value);
    if (isSecretName(key) || requestRecords.includes(key)) return undefined;
    if (/^(dynamic_)?variables$/.test(key) && isObject(value))
      return Object.fromEntries(Object.entries(value).filter(isOpen));
    if (key !== "dynamic_variable_updates" || !Array.isArray(value)) return value;
    found.push(...value.filter(assignsSecret).flatMap((update) => [update.old_value, update.new_value]));
    return value.filter((update) => !assignsSecret(update));
  });
  return maskWithin(JSON.parse(stripped), spellingsOf(found.filter((secret) => typeof secret === "string")));
}
