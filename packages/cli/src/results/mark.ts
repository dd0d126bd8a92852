import { Refusal } from "#service/refusal";
import { type Mark, markTrial, removeMark } from "#service/results/marks";
import { print } from "../terminal/print";
import type { DataFlags } from "./data-directory";
import { readTrialId, withRun } from "./find-run";

export async function mark(
  id: string,
  view: Mark["mark"] | "none",
  flags: DataFlags & { note?: string },
): Promise<void> {
  const trial = readTrialId(id);
  await withRun(trial.run, flags, async (store) => {
    if (view === "none") {
      await removeMark(store.table, trial);
      return print([`${id} has no mark now.`]);
    }
    const made = await markTrial(store, trial, { mark: view, note: flags.note, marked_at: Date.now() });
    if (!made) throw new Refusal(`${id} has no verdict to mark: it errored, was skipped, or does not exist.`);
    const use = made.judged
      ? "`rehearse calibrate` will hold the judge against it."
      : "The judge did not decide it, so `rehearse calibrate` leaves it out.";
    print([`Marked ${view}: ${id} should have ${made.label}. Its verdict stays as it is. ${use}`]);
  });
}
