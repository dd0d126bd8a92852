import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { compareRuns } from "#core/comparisons/compare-runs";
import { groupBy } from "#core/data/group-by";
import { runOf } from "#test/comparable-runs";
import { datasetPath, datasets } from "../datasets/dataset";

it.skipIf(!datasets)(
  "finds no regression between any two trials of tau-bench's airline tasks and the other two",
  () => {
    const lines = readFileSync(datasetPath("tau-airline/runs.jsonl"), "utf8").trim().split("\n");
    const recordings = lines.map((line): { task: string; trial: number; reward: number } => JSON.parse(line));
    const tasks = [...groupBy(recordings, ({ task }) => task).values()];
    const half = (isIn: (trial: number) => boolean) =>
      runOf(
        tasks.map((ofTask) =>
          ofTask
            .filter(({ trial }) => isIn(trial))
            .map(({ reward }) => (reward ? "p" : "f"))
            .join(""),
        ),
      );

    const splits = [
      [0, 1],
      [0, 2],
      [0, 3],
      [1, 2],
      [1, 3],
      [2, 3],
    ];
    const comparisons = splits.map((split) =>
      compareRuns(
        half((trial) => split.includes(trial)),
        half((trial) => !split.includes(trial)),
      ),
    );
    expect(comparisons.map(({ suite }) => [suite?.verdict, suite?.tests])).toEqual(
      splits.map(() => ["no_change_detected", 32]),
    );
    // Two trials can neither confirm nor clear a task that passed in both of one half and in neither of the other.
    const hasCollapse = (split: number[]) =>
      tasks.some((ofTask) => ofTask.every(({ trial, reward }) => Boolean(reward) === split.includes(trial)));
    expect(splits.filter(hasCollapse)).toHaveLength(3);
    expect(comparisons.map(({ verdict }) => verdict)).toEqual(
      splits.map((split) => (hasCollapse(split) ? "inconclusive" : "no_change_detected")),
    );
  },
);
