import { statusAt } from "#core/results/outcomes";
import type { TrialStatus } from "#core/results/trial";
import type { Store } from "#pipeline/ports";
import { readOutcomes } from "#pipeline/read-trials";
import type { Run } from "#pipeline/runs";
import type { WireStatus } from "../schemas/invocations";
import type { Child } from "./children";

/** The trial that ElevenLabs' clients see in one place of an invocation: the run's own, or its latest replay. */
export interface Shown {
  run: Run;
  test: number;
  repetition: number;
  /** Of its test in its run. */
  outcomes: string;
  /** Undefined while it is pending. */
  status: TrialStatus | undefined;
}

/** They know no errors. And the official CLI waits for ever on `cancelled`, so only a cancellation is called that. */
export function wireStatus({ status, run }: Pick<Shown, "status" | "run">): WireStatus {
  if (status === undefined) return "pending";
  if (status === "skipped" && run.stop?.reason === "cancelled") return "cancelled";
  return status === "passed" ? "passed" : "failed";
}

/** By test and repetition. */
export function shownTrials(run: Run, outcomesByTest: string[]): Shown[][] {
  return outcomesByTest.map((outcomes, test) =>
    Array.from(outcomes, (_, repetition) => ({
      run,
      test,
      repetition,
      outcomes,
      status: statusAt(outcomes, repetition),
    })),
  );
}

export async function readOverlay(store: Store, run: Run, children: Child[]): Promise<Shown[][]> {
  const own = async (one: Run) =>
    shownTrials(
      one,
      (await readOutcomes(store, one)).map(({ outcomes }) => outcomes),
    );
  const [slots, layers] = await Promise.all([
    own(run),
    Promise.all(
      children.map(async (child) => ({ trials: await own(child.run), replays: await child.replays() })),
    ),
  ]);
  for (const { trials, replays } of layers) {
    for (const [index, { test, repetitions }] of replays.entries()) {
      for (const [position, repetition] of repetitions.entries()) {
        const replay = trials[index]?.[position];
        // A replay that never ran hides no result.
        if (replay && replay.status !== "skipped") slots[test]?.splice(repetition, 1, replay);
      }
    }
  }
  return slots;
}
