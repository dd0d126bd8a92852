import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { compile } from "json-schema-to-typescript";
import * as z from "zod";

const ENTRY = "packages/cli/src/library/index.ts";
/** These types hold functions, so no schema can stand for them. The file imports nothing. */
const AGENT_FUNCTION = { source: "packages/engine/src/agents/agent-function.ts", name: "agent-function" };

const typeImport = /^((?:import|export)(?: type)? (?:\*|\{([^}]*)\})) from "([^"]+)";$/gm;

async function declarationsOf(sources: string[]): Promise<string[]> {
  const outDir = await mkdtemp(join(tmpdir(), "rehearse-types-"));
  const flags = [
    "--declaration",
    "--emitDeclarationOnly",
    "--isolatedDeclarations",
    "--noCheck",
    "--noResolve",
  ];
  const tsc = [resolve("node_modules/typescript/bin/tsc"), "--ignoreConfig", ...flags, "--rootDir", "."];
  try {
    execFileSync(process.execPath, [...tsc, "--outDir", outDir, ...sources], { stdio: "inherit" });
    return await Promise.all(
      sources.map((source) => readFile(join(outDir, source.replace(/\.ts$/, ".d.ts")), "utf8")),
    );
  } finally {
    await rm(outDir, { recursive: true });
  }
}

/** The type `Transcript` is derived from `transcriptSchema`, which the same module exports. */
async function schemaOf(type: string, from: string): Promise<z.ZodType> {
  const name = `${type.charAt(0).toLowerCase()}${type.slice(1)}Schema`;
  const module = await import(
    from.startsWith(".") ? pathToFileURL(resolve(dirname(ENTRY), from)).href : from
  );
  if (module[name] instanceof z.ZodType) return module[name];
  throw new Error(`The library's types use ${type}, so ${from} must export ${name}.`);
}

/** Plain types for the schemas, and for the named schemas inside them. */
function plainTypes(schemas: Map<string, z.ZodType>): Promise<string> {
  const named = [...schemas].map(([id, schema]) => [id, schema.meta()?.id ? schema : schema.meta({ id })]);
  const all = z.toJSONSchema(z.object(Object.fromEntries(named)), { io: "input", target: "draft-7" });
  return compile(JSON.parse(JSON.stringify(all)), "AllData", {
    additionalProperties: false,
    bannerComment: "",
  });
}

/**
 * Writes the library's types. Those that come from schemas are spelt out, so that a user needs neither zod nor our
 * sources to read them.
 */
export async function emitTypes(directory: string): Promise<void> {
  const [entry = "", agentFunction = ""] = await declarationsOf([ENTRY, AGENT_FUNCTION.source]);
  const schemas = new Map<string, z.ZodType>();
  const isAgentFunction = (from: string) => from.endsWith(`/${AGENT_FUNCTION.name}`);
  for (const [, , names = "", from = ""] of entry.matchAll(typeImport)) {
    if (isAgentFunction(from)) continue;
    for (const [, type = ""] of names.matchAll(/(?:type )?(\w+)(?: as \w+)?/g))
      schemas.set(type, await schemaOf(type, from));
  }
  const linked = entry.replace(
    typeImport,
    (_whole, start, _names, from) =>
      `${start} from "./${isAgentFunction(from) ? AGENT_FUNCTION.name : "data"}.js";`,
  );
  await writeFile(join(directory, "index.d.ts"), linked);
  await writeFile(join(directory, `${AGENT_FUNCTION.name}.d.ts`), agentFunction);
  await writeFile(join(directory, "data.d.ts"), await plainTypes(schemas));
}
