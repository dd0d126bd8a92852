import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { oneLine } from "#core/text/wording";
import type { MadeTest } from "#formats/made-tests/make-test";
import { Refusal } from "#service/refusal";
import { pinTrial } from "#service/results/pin-trial";
import { shownPath } from "../documents/read-text";
import { fileNameOf, writeTests, yamlOf } from "../import/write-tests";
import { commandLine } from "../terminal/command-line";
import { paint, print } from "../terminal/print";
import type { DataFlags } from "./data-directory";
import { readTrialId, withRun } from "./find-run";

type PinFlags = DataFlags & { turn?: number; name?: string; out?: string; keepPersonalData?: boolean };

/** The same failure may be pinned again, at another turn or from another trial. */
function numbered(pinned: MadeTest, folder: string): MadeTest {
  let named = pinned;
  for (let count = 2; existsSync(join(folder, `${fileNameOf(named.test.name)}.yaml`)); count++) {
    named = { ...pinned, test: { ...pinned.test, name: `${count}. ${pinned.test.name}` } };
  }
  return named;
}

export async function pin(id: string, { turn, out, ...flags }: PinFlags): Promise<void> {
  const trial = readTrialId(id);
  await withRun(trial.run, flags, async (store, run, directory) => {
    const pinned = await pinTrial(store, trial, { ...flags, turn: turn && turn - 1 });
    if (!pinned)
      throw new Refusal(`${id} has no transcript: it was skipped, has not finished, or does not exist.`);
    if ("problem" in pinned) {
      const remedy = pinned.needsTurn
        ? ` \`rehearse show ${id}\` numbers the turns, and --turn takes one.`
        : "";
      throw new Refusal(pinned.problem + remedy);
    }
    if (out === "-") return void process.stdout.write(yamlOf([pinned]));

    const suite = typeof run.origin.suite === "string" ? resolve(directory, run.origin.suite) : undefined;
    const target = out ?? join(suite ? dirname(suite) : ".", "pinned");
    const named = out === undefined ? numbered(pinned, target) : pinned;
    const [file = ""] = writeTests([named], target);
    const tryIt = commandLine("run", ...(suite ? [shownPath(suite)] : []), "--tests", shownPath(file));
    print([
      `Wrote ${shownPath(file)}: ${oneLine(named.test.name)}`,
      ...pinned.notes.map((note) => oneLine(note)),
      `${paint.dim("Try it:")} ${tryIt}`,
      paint.dim('To keep it in every run, list it under the suite\'s "tests".'),
    ]);
  });
}
