import { fingerprint } from "#core/data/fingerprint";
import { isObject } from "#core/data/json";
import { extractSecrets } from "#core/secrets/extract-secrets";
import type { Documents } from "#service/planning/source";

/** The credentials that were written out in a suite, by the names that stand for them. Kept in memory only. */
export type Secrets = Map<string, string>;

/** Takes the credentials out of documents, and leaves references. */
export class SecretKeeper {
  readonly secrets: Secrets = new Map();
  readonly #scope: string;

  /**
   * Names hold a hash of the hosts in the settings. So when a run is resumed from a suite that now points
   * elsewhere, the new host's credentials are not sent to the old one.
   */
  constructor(settings: unknown) {
    this.#scope = fingerprint(hostsIn(settings).sort()).slice(0, 6);
  }

  takeFrom({ setup, tests }: Documents): Documents {
    const [agent, judge, simulator] = [
      this.#take(setup.agent, "agent"),
      this.#take(setup.judge, "judge"),
      this.#take(setup.simulator, "simulator"),
    ];
    return {
      setup: { ...setup, agent, judge, simulator },
      tests: tests.map((one) => ({ ...one, test: this.#take(one.test, `tests.${one.id}`) })),
    };
  }

  /** `owner` says what the document is: the agent, say, or a test's id. */
  #take<Document>(original: Document, owner: string): Document {
    const { document, secrets } = extractSecrets(
      original,
      (path) => `${[owner, ...path].join(".")}@${this.#scope}`,
    );
    for (const [name, value] of Object.entries(secrets)) this.secrets.set(name, value);
    return document;
  }
}

function hostsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(hostsIn);
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, inner]) => {
    const isUrl = (key === "url" || key === "base_url") && typeof inner === "string";
    return isUrl ? [URL.parse(inner)?.host ?? ""] : hostsIn(inner);
  });
}
