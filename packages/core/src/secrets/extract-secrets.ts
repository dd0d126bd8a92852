import { fingerprint } from "../data/fingerprint";
import { isObject, type JsonObject, textOf } from "../data/json";
import type { Problem } from "../data/problem";
import { variableNames } from "../text/template";
import { isSecretName, secretReferenceSchema } from "./reference";

type Path = Problem["path"];

/** Takes a secret's value away, and gives the reference that stands in for it. */
type Keep = (path: Path, value: string) => { secret: string };

const credentialHeader =
  /auth|key|token|secret|passw|pwd|cookie|credential|signature|session(.?id)?$|jwt|bearer/i;

const credentialParameter = /key|token|secret|passw|pwd|credential|signature|^(auth|code|sig|jwt)$/i;

const urlFields = ["url", "base_url"];

/** Only these fields lead to settings. Schemas, checks and mocks may use the same words for plain data. */
const fieldsWithOne = ["tool_config", "api_schema", "tool_details", "from_conversation_metadata"];
const fieldsWithMany = ["environments", "tools", "chat_history", "original_agent_reply", "tool_calls"];

function* settingsIn(node: unknown, path: Path): Generator<[JsonObject, Path]> {
  if (!isObject(node)) return;
  yield [node, path];
  for (const field of fieldsWithOne) yield* settingsIn(node[field], [...path, field]);
  for (const field of fieldsWithMany) {
    const many = node[field];
    const entries = Array.isArray(many) ? many.entries() : Object.entries(isObject(many) ? many : {});
    for (const [key, inner] of entries) yield* settingsIn(inner, [...path, field, key]);
  }
}

function extractVariables(variables: unknown, path: Path, keep: Keep): void {
  if (!isObject(variables)) return;
  for (const [name, value] of Object.entries(variables)) {
    if (name === "dynamic_variable_placeholders") extractVariables(value, [...path, name], keep);
    if (!isSecretName(name) || secretReferenceSchema.safeParse(value).success) continue;
    variables[name] = keep([...path, name], textOf(value ?? ""));
  }
}

function percentDecoded(text: string): Buffer {
  const bytes = Buffer.from(text).toString("latin1");
  const decoded = bytes.replace(/%([0-9a-f]{2})/gi, (_, code: string) =>
    String.fromCharCode(parseInt(code, 16)),
  );
  return Buffer.from(decoded, "latin1");
}

/** `user:password@` in a URL means Basic authentication, so it becomes that header. */
function moveLoginToHeader(settings: JsonObject, headersField: string): void {
  for (const field of urlFields) {
    const url = settings[field];
    const [, scheme, login, rest] =
      (typeof url === "string" && /^(\w+:\/\/)([^/?#]*)@(.*)$/s.exec(url)) || [];
    if (login === undefined || variableNames(login).length > 0) continue;
    settings[field] = `${scheme}${rest}`;
    const headers = isObject(settings[headersField]) ? settings[headersField] : {};
    if (Object.keys(headers).some((name) => name.toLowerCase() === "authorization")) continue;
    const pair = percentDecoded(login.includes(":") ? login : `${login}:`);
    settings[headersField] = { ...headers, Authorization: `Basic ${pair.toString("base64")}` };
  }
}

/** Puts a credential in a new `secret__` variable, and gives the text that stands for it. */
type KeepWord = (path: Path, word: string) => string;

/** In a header that also holds variables, each word long enough to be a credential becomes a `secret__` one. */
function extractWords(template: string, path: Path, keepWord: KeepWord): string {
  return template.replace(/\{\{[^{}]*\}\}|([\w+/.~-]{8,})/g, (written, word?: string) =>
    word === undefined ? written : keepWord(path, word),
  );
}

/** Some services take their key in the query, as Azure Functions' `?code=` does. */
function extractQueryKeys(settings: JsonObject, path: Path, keepWord: KeepWord): void {
  for (const field of urlFields) {
    const url = settings[field];
    if (typeof url !== "string") continue;
    settings[field] = url.replace(/(?<=[?&]([^=&#]+)=)[^&#{}]{8,}(?=[&#]|$)/g, (value, name: string) =>
      credentialParameter.test(name) ? keepWord([...path, field], percentDecoded(value).toString()) : value,
    );
  }
}

/**
 * Replaces the credentials written out in an agent, model settings or a test with `{secret: NAME}` references.
 * `name` is given each one's path. The document that was passed in is left as it is.
 */
export function extractSecrets<Document>(
  original: Document,
  name: (path: Path) => string,
): { document: Document; secrets: Record<string, string> } {
  const document = structuredClone(original);
  const secrets: Record<string, string> = {};
  const keep: Keep = (path, value) => {
    const secret = name(path);
    secrets[secret] = value;
    return { secret };
  };

  const variables =
    isObject(document) && isObject(document.dynamic_variables) ? document.dynamic_variables : {};
  const words: JsonObject = {};
  const keepWord: KeepWord = (path, word) => {
    // A test's variables override its agent's, so the name comes from the place, and is not one that is in use.
    const nameAt = (count: number) => `secret__${fingerprint([...path, count]).slice(0, 8)}`;
    let count = 0;
    while (nameAt(count) in words || nameAt(count) in variables) count += 1;
    words[nameAt(count)] = keep([...path, count], word);
    return `{{${nameAt(count)}}}`;
  };
  for (const [settings, path] of settingsIn(document, [])) {
    const field = path.at(-1) === "api_schema" ? "request_headers" : "headers";
    extractVariables(settings.dynamic_variables, [...path, "dynamic_variables"], keep);
    moveLoginToHeader(settings, field);
    extractQueryKeys(settings, path, keepWord);
    const headers = isObject(settings[field]) ? settings[field] : {};
    for (const [header, value] of Object.entries(headers)) {
      if (typeof value !== "string" || value === "" || !credentialHeader.test(header)) continue;
      const place = [...path, field, header];
      headers[header] =
        variableNames(value).length > 0 ? extractWords(value, place, keepWord) : literal(value, place, keep);
    }
  }
  if (isObject(document) && Object.keys(words).length > 0) {
    Object.assign(document, { dynamic_variables: { ...variables, ...words } });
  }
  return { document, secrets };
}

/** The scheme stays outside the secret, so that the credential is recognised wherever it turns up alone. */
function literal(value: string, path: Path, keep: Keep): JsonObject {
  const prefix = /^(Bearer|Basic|Token) +(?=\S)/i.exec(value)?.[0];
  return prefix ? { ...keep(path, value.slice(prefix.length)), prefix } : keep(path, value);
}
