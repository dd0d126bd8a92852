import { expect, it, onTestFinished } from "vitest";
import { repository, startNode } from "#test/rehearse";
import { startStandInModel } from "#test/stand-in-model";
import { groupingScores } from "../../bench/grouping-scores";
import { datasets } from "../datasets/dataset";

it("gives scikit-learn's adjusted Rand index", () => {
  const items = [..."aaabbc"].map((label, index) => ({ label, group: "xxyyzz".charAt(index) }));
  expect(groupingScores(items).adjustedRand).toBeCloseTo(0.0740741, 6);
});

// The stand-in passes everything and makes one group, so the figures follow from the data's published counts.
it.skipIf(!datasets)("scores a model on both public sets with one command", async () => {
  const model = await startStandInModel({ namer: ({ causes }) => causes.map(() => "One group") });
  onTestFinished(model.close);
  const environment = { OPENAI_BASE_URL: model.url, REHEARSE_DATASETS: datasets };
  const { code, stdout } = await startNode(
    ["--import", "tsx", "bench/quality.ts", "any"],
    repository,
    environment,
  ).exit;
  expect(code).toBe(0);
  expect(stdout).toMatch(/Agreement .*218 of 597/);
  expect(stdout).toMatch(/Adjusted Rand index -?0\.000, B-cubed F1 0\.374/);
});
