// Scores a real model as the judge and as the namer of clusters. See docs/judge.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createHost } from "#cli/run/host";
import { createEngine } from "#engine/create-engine";
import { builtCli } from "#test/rehearse";
import { groupingScores } from "./grouping-scores";

async function scoreJudge(model: string, file: string): Promise<boolean> {
  const cwd = mkdtempSync(join(tmpdir(), "rehearse-"));
  const args = [builtCli, "calibrate", "--labels", file, "--judge-model", model];
  const [code] = await once(spawn(process.execPath, args, { cwd, stdio: "inherit" }), "close");
  rmSync(cwd, { recursive: true });
  return code === 0;
}

async function scoreGrouping(model: string, file: string): Promise<boolean> {
  const lines = readFileSync(file, "utf8").trim().split("\n");
  const notes = lines.map((line): { text: string; label: string } => JSON.parse(line));
  const engine = createEngine(createHost({ secrets: new Map(), directory: "." }));
  const request = { model: { model }, causes: notes.map(({ text }) => text), knownTitles: [] };
  const { titles } = await engine.nameCauses({ ...request, signal: new AbortController().signal });
  await engine.close();
  if (titles.size === 0) {
    console.log("\nGrouping: not measured, since the model placed no note.");
    return false;
  }
  const { adjustedRand, bCubed } = groupingScores(
    notes.map(({ text, label }) => ({ label, group: titles.get(text) ?? text })),
  );
  console.log(
    `\nGrouping: ${titles.size} of ${notes.length} notes placed in ${new Set(titles.values()).size} groups`,
  );
  console.log(`Adjusted Rand index ${adjustedRand.toFixed(3)}, B-cubed F1 ${bCubed.toFixed(3)}`);
  return true;
}

const [model] = process.argv.slice(2);
const datasets = process.env.REHEARSE_DATASETS;
if (!model || !datasets) {
  console.error("Usage: REHEARSE_DATASETS=DIR npm run quality -- MODEL");
  process.exit(2);
}
const judged = await scoreJudge(model, resolve(datasets, "judge-begin/items.jsonl"));
const grouped = await scoreGrouping(model, resolve(datasets, "failures-agentrx/items.jsonl"));
process.exitCode = judged && grouped ? 0 : 3;
