import { createHmac } from "node:crypto";
import pMap from "p-map";
import { isObject, type JsonObject, textOf } from "#core/data/json";
import { extractSecrets } from "#core/secrets/extract-secrets";
import { isSecretName, secretReferenceSchema } from "#core/secrets/reference";
import type { Variables } from "#core/tests/schema";
import { FAN_OUT } from "#pipeline/ports";
import type { Context } from "../context";
import { agents } from "../documents/agents";
import { tools } from "../documents/tools";
import { loadVariables } from "../documents/variables";
import { environmentSets, originsOf, secretUseOf, urlsIn, variableSetsIn, wireEndpointsIn } from "./hosts";
import type { NewSecret } from "./secret-store";
import { settingsIn, variablesOf } from "./settings-in";
import { takeFromEndpoint, withoutCredentials } from "./wire-endpoint";

/** Long enough for the largest run, and for running its failures again. */
const RUN_SECRET_MS = 7 * 24 * 60 * 60 * 1000;

function mappingAt(root: JsonObject, path: string[]): JsonObject {
  return path.reduce((parent, key) => {
    const child = isObject(parent[key]) ? parent[key] : {};
    parent[key] = child;
    return child;
  }, root);
}

/** Takes the credentials out of a request's documents. Nothing is stored until `save`. */
export class SecretKeeper {
  readonly #context: Context;
  readonly #run: string | undefined;
  readonly #taken = new Map<string, NewSecret>();

  /** With a run's id, the secrets are that run's alone, and expire. */
  constructor(context: Context, run?: string) {
    this.#context = context;
    this.#run = run;
  }

  /**
   * The name follows from the value and its hosts. So pushing a document again changes nothing, and no write
   * changes a secret that a copy, an older version or a running run refers to.
   */
  keep(label: string, value: string, hosts: string[]): string {
    const { settings, services } = this.#context;
    const digest = createHmac("sha256", settings.secretKey).update(JSON.stringify(["name", value, hosts]));
    const words = label.replace(/[^\w-]+/g, "_").slice(-60);
    const name = [this.#run ?? "written", words, digest.digest("hex").slice(0, 16)].join(".");
    this.#taken.set(name, {
      name,
      value,
      hosts,
      expiresAt: this.#run ? services.now() + RUN_SECRET_MS : undefined,
    });
    return name;
  }

  async save(): Promise<void> {
    await pMap(this.#taken.values(), (secret) => this.#context.secrets.put(secret), { concurrency: FAN_OUT });
  }

  /** For an agent as a suite file has it. Its credentials may go to any host that it names. */
  async fromAgent<Agent extends object>(agent: Agent): Promise<Agent> {
    const urls = urlsIn(agent, this.#context.settings.endpoint.baseUrl);
    return this.#extract(agent, originsOf(urls, variableSetsIn(agent)));
  }

  /** A test names no host, so its variables go to those of the stored tools and agents that use them. */
  async fromTest<Test extends object>(written: Test): Promise<Test> {
    const test = structuredClone(written);
    for (const [call] of settingsIn(test)) {
      if (isObject(call.tool_details)) call.tool_details = withoutCredentials(call.tool_details);
    }
    await this.#takeVariables(test);
    return test;
  }

  /** For ElevenLabs' agents and tools. `home` is the path of the settings that hold the document's variables. */
  async fromWire<Document extends JsonObject>(written: Document, home: string[]): Promise<Document> {
    const document = structuredClone(written);
    const variableSets = await this.#variableSets(document);
    for (const endpoint of wireEndpointsIn(document)) {
      const hosts = originsOf(urlsIn(endpoint), variableSets);
      const words = takeFromEndpoint(endpoint, (label, value) => this.keep(label, value, hosts));
      if (Object.keys(words).length === 0) continue;
      Object.assign(
        mappingAt(document, [...home, "dynamic_variables", "dynamic_variable_placeholders"]),
        words,
      );
    }
    await this.#takeVariables(document);
    return document;
  }

  #extract<Document>(original: Document, hosts: string[]): Document {
    const { secrets } = extractSecrets(original, (path) => JSON.stringify(path));
    const name = (path: (string | number)[]) =>
      this.keep(
        String(path.findLast((key) => typeof key === "string")),
        secrets[JSON.stringify(path)] ?? "",
        hosts,
      );
    return extractSecrets(original, name).document;
  }

  async #variableSets(document: object): Promise<Variables[]> {
    return [...variableSetsIn(document), ...environmentSets(await loadVariables(this.#context.services))];
  }

  async #takeVariables(document: object): Promise<void> {
    for (const [variables] of [...settingsIn(document)].flatMap((located) => [...variablesOf(located)])) {
      for (const [name, value] of Object.entries(variables)) {
        if (!isSecretName(name) || secretReferenceSchema.safeParse(value).success) continue;
        const hosts = await this.#hostsUsing(name, document);
        variables[name] = { secret: this.keep(name, textOf(value ?? ""), hosts) };
      }
    }
  }

  async #hostsUsing(variable: string, document: object): Promise<string[]> {
    const { services } = this.#context;
    const catalogs = await Promise.all([tools(services).catalog.read(), agents(services).catalog.read()]);
    const uses = [
      secretUseOf(wireEndpointsIn(document)),
      ...catalogs.flatMap((entries) => [...entries.values()].map((entry) => entry.uses)),
    ];
    return originsOf(
      uses.flatMap((use) => use[variable] ?? []),
      await this.#variableSets(document),
    );
  }
}
