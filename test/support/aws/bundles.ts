import { fork } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import type { Deployment } from "#aws/deployment";
import { functions } from "../../../infra/function-table";
import { findNode24 } from "../programs";
import { cleanEnvironment, repository } from "../rehearse";
import type { Launch } from "./stack";

/** The least of Lambda's runtime: it loads a bundle, and calls its handler for each message. */
const RUNTIME = `
const loading = import(process.argv[2]);
process.on("message", async ({ event, context, deadline }) => {
  const { handler } = await loading;
  const result = await handler(event, { ...context, getRemainingTimeInMillis: () => deadline - Date.now() });
  process.send({ result });
});
`;

/** What SST and Lambda put in a function's environment. */
function environmentOf({ resources, variables, connection }: Deployment) {
  const { REHEARSE_API_KEY, REHEARSE_SECRET_KEY, OPENAI_API_KEY, ...plain } = variables;
  const secret = (value: string | undefined) => value && JSON.stringify({ type: "sst.sst.Secret", value });
  return cleanEnvironment({
    ...plain,
    OPENAI_API_KEY: undefined,
    SST_RESOURCE_App: JSON.stringify({ name: "rehearse", stage: "test" }),
    SST_RESOURCE_Resources: JSON.stringify(resources),
    SST_RESOURCE_ApiKey: secret(REHEARSE_API_KEY),
    SST_RESOURCE_SecretKey: secret(REHEARSE_SECRET_KEY),
    SST_RESOURCE_OpenAiApiKey: secret(OPENAI_API_KEY),
    AWS_ENDPOINT_URL: connection?.endpoint,
    AWS_REGION: connection?.region,
    AWS_ACCESS_KEY_ID: connection?.credentials?.accessKeyId,
    AWS_SECRET_ACCESS_KEY: connection?.credentials?.secretAccessKey,
  });
}

/** Bundles each handler into one ES module, and runs every instance as a Node 24 process of its own. */
export async function bundleFunctions(directory: string) {
  const files = new Set(Object.values(functions).map(({ file }) => file));
  const [node] = await Promise.all([
    findNode24(),
    build({
      entryPoints: [...files].map((file) => join(repository, `packages/aws/src/functions/${file}.ts`)),
      outdir: directory,
      outExtension: { ".js": ".mjs" },
      bundle: true,
      minify: true,
      keepNames: true,
      format: "esm",
      platform: "node",
      target: "node24",
      mainFields: ["module", "main"],
      banner: {
        js: 'import { createRequire as makeRequire } from "module"; const require = makeRequire(import.meta.url);',
      },
    }),
  ]);
  writeFileSync(join(directory, "runtime.mjs"), RUNTIME);

  const instances: { name: string; kill(): Promise<unknown> }[] = [];
  let printed = "";
  const launch: Launch = (name, deployment) => {
    const options = {
      execPath: node,
      execArgv: [],
      cwd: directory,
      env: environmentOf(deployment),
      silent: true,
    };
    const child = fork("runtime.mjs", [`./${functions[name].file}.mjs`], options);
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text: string) => {
        printed += text;
      });
    }
    const exited = once(child, "close");
    instances.push({ name, kill: () => Promise.all([child.kill("SIGKILL"), exited]) });
    return async (event, context) => {
      child.send({ event, context, deadline: Date.now() + context.getRemainingTimeInMillis() });
      const died = exited.then(() => Promise.reject(new Error(`${name} died. ${printed.slice(-2000)}`)));
      const [{ result }] = await Promise.race([once(child, "message"), died]);
      return result;
    };
  };
  return {
    launch,
    /** All that the instances have logged. */
    printed: () => printed,
    /** The instances of one function, or all. */
    kill: (only?: string) =>
      Promise.all(instances.map(({ name, kill }) => (only ?? name) === name && kill())),
  };
}
