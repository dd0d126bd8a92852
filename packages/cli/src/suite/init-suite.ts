import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "#service/refusal";
import { commandLine } from "../terminal/command-line";
import { print } from "../terminal/print";
import { suitesIn } from "./find-suite";
import { starterSuite } from "./starter-suite";

const SCHEMA_FILE = "rehearse.schema.json";

export function initSuite(directory: string): void {
  const file = join(directory, "rehearse.yaml");
  const schema = join(directory, SCHEMA_FILE);
  const [existing] = suitesIn(directory);
  if (existing) throw new Refusal(`${existing} exists already, and was left as it is.`);
  mkdirSync(directory, { recursive: true });
  writeFileSync(file, starterSuite(`./${SCHEMA_FILE}`), { flag: "wx" });
  // A copy serves everyone who checks the suite out, wherever each has Rehearse installed.
  const copied = !existsSync(schema);
  if (copied) copyFileSync(new URL(SCHEMA_FILE, import.meta.url), schema);
  print([
    `Wrote ${file}${copied ? `, and ${schema} for completion in editors` : ""}.`,
    "Put your own prompt, tools and tests in it. Set OPENAI_API_KEY, or OPENAI_BASE_URL for another server.",
    `Next: ${commandLine("run", ...(directory === "." ? [] : [directory]))}`,
  ]);
}
