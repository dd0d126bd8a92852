import { expect, it } from "vitest";
import { type Score, trendOf } from "./history";

/** From text such as "5/5 0/5". A star marks the first run after an edit. Runs are named r0, r1 and so on. */
function scoresOf(text: string): Score[] {
  let edits = 0;
  return text.split(" ").map((score, index) => {
    if (score.startsWith("*")) edits += 1;
    const [passed = 0, of = 0] = score.replace("*", "").split("/").map(Number);
    return {
      run_id: `r${index}`,
      created_at: index,
      fingerprint: `${edits}`,
      passed,
      failed: of - passed,
      errored: 0,
    };
  });
}

it.each([
  ["5/5 5/5 0/0 5/5", { state: "steady" }],
  ["4/5 5/5 3/5 5/5 4/5", { state: "flaky" }],
  ["5/5 5/5 5/5 4/5", { state: "flaky" }],
  ["1/1 1/1 1/1 0/1", { state: "flaky" }],
  ["5/5 5/5 0/5", { state: "broken", since: "r2" }],
  ["1/1 1/1 1/1 1/1 0/1 0/1 0/1", { state: "broken", since: "r4" }],
  ["10/10 10/10 9/10 3/10 4/10 2/10", { state: "broken", since: "r3" }],
  ["0/5 0/5", { state: "broken", since: "r0" }],
  ["0/5 0/5 5/5 5/5", { state: "steady" }],
  ["5/5 5/5 5/5 5/5 0/5 0/5 5/5", { state: "steady" }],
  ["0/5 0/5 *5/5", { state: "steady" }],
  ["0/0", { state: "ungraded" }],
])("reads %s as %o", (scores, trend) => {
  expect(trendOf(scoresOf(scores))).toEqual(trend);
});
