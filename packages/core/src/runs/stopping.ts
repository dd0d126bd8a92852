import * as z from "zod";
import type { SequentialRule } from "../statistics/sequential";
import { currentWave } from "../statistics/sequential";
import { repeatSchema } from "../tests/schema";

const chance = z.number().gt(0).lt(1);

/** Tunes `repeat: auto`. */
export const autoRepeatSchema = z.strictObject({
  reliable: chance.optional(),
  unreliable: chance.optional(),
  false_pass: chance.optional(),
  false_fail: chance.optional(),
  max_repeat: repeatSchema.optional(),
});

export function autoRepeatOf({
  reliable = 0.95,
  unreliable = 0.7,
  false_pass = 0.05,
  false_fail = 0.05,
  max_repeat = 50,
}: z.infer<typeof autoRepeatSchema>): { rule: SequentialRule; cap: number } {
  return { rule: { kind: "sequential", reliable, unreliable, false_pass, false_fail }, cap: max_repeat };
}

/** Why a rule could never pass a test within `cap` trials, if it could not. */
export function sequentialFault(rule: SequentialRule, cap: number): string | undefined {
  if (rule.reliable <= rule.unreliable) {
    return `The reliable rate (${rule.reliable}) must be above the unreliable one (${rule.unreliable}).`;
  }
  if (rule.false_pass + rule.false_fail >= 1) {
    return "The chances of a false pass and a false fail must add up to less than 1.";
  }
  const fewest = currentWave(rule, "", Infinity).to;
  if (cap >= fewest) return undefined;
  const remedy = repeatSchema.safeParse(fewest).success
    ? "Raise the cap."
    : "Set the two rates further apart.";
  return `A cap of ${cap} trials could never pass: these rates need ${fewest} passes in a row. ${remedy}`;
}

/** Under a sequential rule, a test's `repeat` is its cap. */
export type StoppingRule = { kind: "fixed" } | SequentialRule;

export const stoppingRuleSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("fixed") }),
  z.object({
    kind: z.literal("sequential"),
    reliable: chance,
    unreliable: chance,
    false_pass: chance,
    false_fail: chance,
  }),
]);
