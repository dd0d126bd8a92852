import { expect, it } from "vitest";
import { expectSound } from "#test/schedule/expect-sound";
import { followedPlan, numberedPlan } from "#test/schedule/scenario";
import { play, playSeed, QUICK_SCHEDULES, testSchedules } from "./schedules";

testSchedules(1, QUICK_SCHEDULES);

it("plays a schedule the same way each time", async () => {
  const course = async () => {
    const { writes, plays, struck } = await playSeed(7);
    return [writes.map(({ partition, sort, version }) => [partition, sort, version]), plays.length, struck];
  };
  expect(await course()).toEqual(await course());
});

it("confirms a collapse with the same trials, whatever is delivered twice, late or never", async () => {
  const rates = { duplicate: 0.5, delay: 0.3, lostMessage: 0.2, lostChange: 0.3 };
  for (let seed = 1; seed <= 10; seed++) {
    const report = await expectSound(
      await play({ plan: followedPlan(numberedPlan(2, 1)), rates, passRate: 0 }, seed),
    );
    // Against 5/5, 0/2 has p = 1/21 and 0/3 has p = 1/56. The level is 0.0125, and 0/4 reaches it with 1/126.
    expect(report.tests.map(({ outcomes, follow_up }) => [outcomes, follow_up?.outcomes])).toEqual([
      ["f", "fff"],
      ["f", "fff"],
    ]);
  }
});

it.each(["kills", "unreadable"] as const)(
  "errors a poisoned trial (%s), and none of its batch",
  async (kind) => {
    for (let seed = 1; seed <= 5; seed++) {
      const poison = { test: 1, repetition: 2, kind };
      const report = await expectSound(await play({ plan: numberedPlan(3, 4), rates: {}, poison }, seed));
      expect(report.tests.map(({ outcomes }) => outcomes.replace(/[pf]/g, "-"))).toEqual([
        "----",
        "--e-",
        "----",
      ]);
      expect(report.clusters).toContainEqual(expect.objectContaining({ title: "The worker kept crashing" }));
    }
  },
);

it("errors no trial that is put off for hours, and never plays one again early", async () => {
  const played = await play({ plan: numberedPlan(2, 2), rates: { pause: 0.97, duplicate: 0.5 } });
  expect(played.plays.length).toBeGreaterThan(60);
  expect((await expectSound(played)).totals.errored).toBe(0);
  for (const [index, write] of played.writes.entries()) {
    const { state, until } = Object(write.data);
    const isSame = ({ partition, sort }: typeof write) =>
      partition === write.partition && sort === write.sort;
    if (state === "waiting" && until) {
      expect(played.writes.slice(index + 1).find(isSame)?.at).toBeGreaterThanOrEqual(until);
    }
  }
});
