import { expect, it } from "vitest";
import { expectSound } from "#test/schedule/expect-sound";
import { followedPlan, numberedPlan } from "#test/schedule/scenario";
import { play, QUICK_SCHEDULES, testSchedules } from "./schedules";

testSchedules(QUICK_SCHEDULES + 1, Number(process.env.REHEARSE_SCHEDULES ?? 200));

it.each([
  ["a fixed run", { plan: numberedPlan(2, 2), rates: { pause: 0.3 } }],
  ["a sequential run", { plan: numberedPlan(2, "auto"), rates: {} }],
  ["a run with a follow-up", { plan: followedPlan(numberedPlan(1, 1)), rates: {}, passRate: 0.2 }],
  ["a cancelled run", { plan: numberedPlan(2, 2), rates: {}, cancelAfterMs: 10_000 }],
])("survives a crash before or after each write of %s", async (_name, scenario) => {
  const { writeCount } = await play(scenario);
  expect(writeCount).toBeGreaterThan(15);
  for (let write = 1; write <= writeCount; write++) {
    for (const when of ["before", "after"] as const) {
      const played = await play({ ...scenario, crashAt: { write, when } });
      expect(played.struck).toContain("crash");
      expect((await expectSound(played)).totals.errored).toBe(0);
    }
  }
});
