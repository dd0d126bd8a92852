import * as z from "zod";
import type { Comparison } from "#core/comparisons/comparison";
import type { Trend } from "#core/results/history";
import type { Test } from "#core/tests/schema";
import { pageFields } from "../paging";
import type { Mark } from "../results/marks";
import type { TestHistory } from "../results/test-history";
import { described } from "./shared";

export const comparisonPageSchema = described<Comparison & { has_more: boolean; next_cursor: string | null }>(
  "Two runs paired test by test, with one page of the tests, worst first",
);
export type ComparisonPage = z.infer<typeof comparisonPageSchema>;

const trendSchema = described<Trend>("steady, flaky, ungraded, or broken since a run");

export const historyPageSchema = z.object({
  tests: z.array(
    z.object({
      id: z.string(),
      trend: trendSchema,
      recent: z.array(z.tuple([z.int(), z.int()])).describe("Passed and failed in each run, oldest first"),
    }),
  ),
  ...pageFields,
});
export type HistoryPage = z.infer<typeof historyPageSchema>;

export const testHistorySchema = described<
  Pick<TestHistory, "id" | "trend" | "scores"> & Partial<TestHistory>
>("One test's results in recent runs, oldest first");
export type TestHistoryView = z.infer<typeof testHistorySchema>;

export const pinnedSchema = z.object({
  test: described<Test>("Not stored yet: send it to POST /v1/convai/agent-testing/create"),
  notes: z.array(z.string()),
});
export type PinnedTest = z.infer<typeof pinnedSchema>;

export const markViewSchema = z.object({
  mark: described<Mark>("A person's view of the verdict").nullable(),
});
export type MarkView = z.infer<typeof markViewSchema>;
