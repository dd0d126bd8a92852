import { copyFile, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { suiteJsonSchema } from "#cli/suite/json-schema";
import manifest from "../package.json";
import { emitTypes } from "./emit-types";
import { gatherLicences } from "./gather-licences";
import { refreshWeb, webOutputs } from "./refresh-web";

// Bundled CommonJS libraries call `require` for Node's own modules, and an ES module has none.
const requireShim =
  'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);';

const webSources = await refreshWeb();
const stale = (await readdir("dist")).filter((name) => !webOutputs.includes(name));
await Promise.all(stale.map((name) => rm(join("dist", name), { recursive: true })));

const { metafile } = await build({
  entryPoints: { rehearse: "packages/cli/src/main.ts", index: "packages/cli/src/library/index.ts" },
  outdir: "dist",
  // Chunks lie beside the entry, so that every module finds the other files of dist by a relative URL.
  chunkNames: "[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  external: Object.keys(manifest.dependencies),
  banner: { js: requireShim },
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
});

await copyFile("packages/engine/src/python/rehearse_host.py", "dist/rehearse_host.py");
await emitTypes("dist");
await writeFile(
  "dist/THIRD-PARTY-LICENSES.txt",
  await gatherLicences([...Object.keys(metafile.inputs), ...webSources]),
);
await writeFile("dist/rehearse.schema.json", `${JSON.stringify(suiteJsonSchema(), null, 2)}\n`);
