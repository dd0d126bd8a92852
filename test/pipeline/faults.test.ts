import { expect, it } from "vitest";
import { embeddedBackend } from "#test/embedded-backend";
import { Dice } from "#test/schedule/dice";
import { expectSound } from "#test/schedule/expect-sound";
import { playSchedule } from "#test/schedule/play-schedule";
import { drawScenario, followedPlan, numberedPlan, type Scenario } from "#test/schedule/scenario";

const SCHEDULES = Number(process.env.REHEARSE_SCHEDULES ?? 200);

const play = (scenario: Scenario, seed = 1) => playSchedule(embeddedBackend(), new Dice(seed), scenario);

function playSeed(seed: number) {
  const dice = new Dice(seed);
  // A few runs are wide enough to need a second tally.
  return playSchedule(embeddedBackend(), dice, drawScenario(dice, seed % 25 === 0 ? 40 : 4));
}

it.each(Array.from({ length: SCHEDULES }, (_, index) => index + 1))(
  "ends a run once, with each trial counted once, in schedule %i",
  async (seed) => void (await expectSound(await playSeed(seed))),
);

it("plays a schedule the same way each time", async () => {
  const course = async () => {
    const { writes, plays, struck } = await playSeed(7);
    return [writes.map(({ partition, sort, version }) => [partition, sort, version]), plays.length, struck];
  };
  expect(await course()).toEqual(await course());
});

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
