import { it } from "vitest";
import { embeddedBackend } from "#test/embedded-backend";
import { Dice } from "#test/schedule/dice";
import { expectSound } from "#test/schedule/expect-sound";
import { playSchedule } from "#test/schedule/play-schedule";
import { drawScenario, type Scenario } from "#test/schedule/scenario";

/** The quick suite plays the first seeds, and the full suite the rest. */
export const QUICK_SCHEDULES = 12;

export const play = (scenario: Scenario, seed = 1) =>
  playSchedule(embeddedBackend(), new Dice(seed), scenario);

export function playSeed(seed: number) {
  const dice = new Dice(seed);
  // A few runs are wide enough to need a second tally.
  return playSchedule(embeddedBackend(), dice, drawScenario(dice, seed % 25 === 0 ? 40 : 4));
}

export function testSchedules(firstSeed: number, lastSeed: number): void {
  it.each(Array.from({ length: lastSeed - firstSeed + 1 }, (_, index) => firstSeed + index))(
    "ends a run once, with each trial counted once, in schedule %i",
    async (seed) => void (await expectSound(await playSeed(seed))),
  );
}
