import { textOf } from "#core/data/json";
import {
  type HeaderValue,
  isSecretName,
  type SecretReference,
  secretReferenceSchema,
} from "#core/secrets/reference";
import type { Variables } from "#core/tests/schema";
import { fillTemplate, variableNames } from "#core/text/template";
import { clip } from "#core/text/wording";
import { webAddress } from "./calls/exchange";
import { Fault, messageOf } from "./fault";
import type { Host } from "./host";

export const MASK = "[redacted]";
/** A shorter value, such as "1" or "en", protects nothing and is in every text. */
const SHORTEST = 4;
/** A shorter value is masked only where it stands alone, and not as a part of some word. */
const SHORTEST_WITHIN_WORDS = 8;
/** What people give a local server for a key, such as "ollama" or "not-needed". */
const placeholder = /^[a-z-]{1,12}$/i;

const isInWord = (text: string, start: number, end: number) =>
  /[\p{L}\p{N}]/u.test(text.charAt(start - 1) + text.charAt(end));

/** Looks up one trial's secrets, and remembers their values so as to mask them in whatever comes back. */
export class Secrets {
  /** Longest first, since one may hold another. */
  #spellings: string[] = [];
  /** `secret__` variables that tools' results have set. */
  #assigned: Record<string, string> = {};
  readonly #placeholders = new Set<string>();

  constructor(
    private readonly host: Host,
    /** The `secret__` variables. */
    private readonly references: Record<string, SecretReference>,
  ) {}

  /** With its prefix. */
  async resolve(reference: SecretReference, url: URL): Promise<string> {
    try {
      return (reference.prefix ?? "") + this.remember(await this.host.resolveSecret(reference, url));
    } catch (error) {
      throw new Fault({ blame: "setup", name: "A secret" }, { kind: "missing", message: messageOf(error) });
    }
  }

  /** Values read from files often end in a line break, which no header can hold. */
  remember(written: string): string {
    const value = written.trim();
    if (this.#spellings.includes(value)) return value;
    const token = value.replace(/^(bearer|basic|token) +/i, "");
    const escaped = JSON.stringify(token).slice(1, -1);
    const spellings = [value, token, escaped, escaped.replaceAll("/", "\\/"), encodeURIComponent(token)];
    this.#spellings = [...new Set([...this.#spellings, ...spellings])].sort((a, b) => b.length - a.length);
    return value;
  }

  assign(name: string, value: unknown): void {
    this.#assigned[name] = this.remember(textOf(value));
  }

  /** The variables, and the values of the secret ones among `names`. */
  async #reveal(names: string[], variables: Variables, url: URL): Promise<Variables> {
    const revealed = { ...variables };
    for (const name of names.filter(isSecretName)) {
      // A judge or a simulator brings references of its own.
      const reference = secretReferenceSchema.safeParse(variables[name]).data ?? this.references[name];
      revealed[name] = this.#assigned[name] ?? (reference && (await this.resolve(reference, url))) ?? "";
    }
    return revealed;
  }

  /** Secrets may stand only in the query, so that none can choose the host. Undefined if it is no web address. */
  async fillUrl(template: string, variables: Variables): Promise<URL | undefined> {
    const [address = "", ...rest] = template.split("?");
    const url = webAddress(fillTemplate(address, variables));
    if (!url || rest.length === 0) return url;
    const query = rest.join("?");
    const revealed = await this.#reveal(variableNames(query), variables, url);
    const filled = fillTemplate(query, revealed, encodeURIComponent);
    url.search = url.search ? `${url.search}&${filled}` : filled;
    return url;
  }

  /** With names in lower case. */
  async fillHeaders(headers: Record<string, HeaderValue> | undefined, variables: Variables, url: URL) {
    const filled: Record<string, string> = {};
    for (const [name, value] of Object.entries(headers ?? {})) {
      // A proxy routes by this header, which would take the request's secrets to a host that they are not meant for.
      if (name.toLowerCase() === "host") continue;
      filled[name.toLowerCase()] = await this.#fillHeader(value, variables, url);
    }
    return filled;
  }

  async #fillHeader(value: HeaderValue, variables: Variables, url: URL): Promise<string> {
    if (typeof value === "string") {
      return fillTemplate(value, await this.#reveal(variableNames(value), variables, url));
    }
    if ("secret_id" in value) return this.resolve({ secret: value.secret_id }, url);
    if ("env" in value || "secret" in value) return this.resolve(value, url);
    const name = "variable_name" in value ? value.variable_name : `system__env_${value.env_var_label}`;
    return textOf((await this.#reveal([name], variables, url))[name] ?? "");
  }

  /** A model never sees its own key, so when it says a placeholder it means the word. Errors still mask it. */
  excuseIfPlaceholder(modelKey: string): void {
    if (placeholder.test(modelKey)) this.#placeholders.add(modelKey);
  }

  redact(text: string): string {
    return this.#mask(text, this.#placeholders);
  }

  /** A server's words, fit for an error message. */
  quote(text: string): string {
    return clip(this.#mask(text).slice(0, 4000), 240);
  }

  #mask(text: string, excused?: Set<string>): string {
    let masked = text;
    for (const spelling of this.#spellings) {
      if (spelling.length < SHORTEST || excused?.has(spelling)) continue;
      masked = masked.replaceAll(spelling, (found, start: number, whole: string) =>
        found.length < SHORTEST_WITHIN_WORDS && isInWord(whole, start, start + found.length) ? found : MASK,
      );
    }
    return masked;
  }
}
