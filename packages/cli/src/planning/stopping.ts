import type { StoppingRule } from "#core/runs/stopping";
import { autoRepeatOf, sequentialFault } from "#core/runs/stopping";
import type { Problems } from "#service/refusal";
import type { ReadSettings } from "./read-settings";
import type { ReadTest } from "./read-tests";

export interface RepeatFlags {
  repeat?: number | "auto";
  minPassRate?: number;
  reliable?: number;
  unreliable?: number;
  falsePass?: number;
  falseFail?: number;
  maxRepeat?: number;
}

export interface Repeating {
  stopping: StoppingRule;
  /** Under a sequential rule, its cap. */
  repeatOf(test: ReadTest): number;
}

/** A flag beats a test's own `repeat`, which beats the suite's. */
export function readRepeating(settings: ReadSettings, flags: RepeatFlags, problems: Problems): Repeating {
  const wanted = flags.repeat ?? settings.run.repeat ?? 1;
  if (wanted === "auto") return readAutoRepeating(settings, flags, problems);
  if (flags.reliable || flags.unreliable || flags.falsePass || flags.falseFail || flags.maxRepeat) {
    problems.add("--reliable, --unreliable, --false-pass, --false-fail and --max-repeat need --repeat auto.");
  }
  return {
    stopping: { kind: "fixed" },
    repeatOf: ({ test }) => (flags.repeat ? wanted : (test.repeat ?? wanted)),
  };
}

function readAutoRepeating({ setup, run }: ReadSettings, flags: RepeatFlags, problems: Problems): Repeating {
  const { rule, cap } = autoRepeatOf({
    reliable: flags.reliable ?? run.auto_repeat?.reliable,
    unreliable: flags.unreliable ?? run.auto_repeat?.unreliable,
    false_pass: flags.falsePass ?? run.auto_repeat?.false_pass,
    false_fail: flags.falseFail ?? run.auto_repeat?.false_fail,
    max_repeat: flags.maxRepeat ?? run.auto_repeat?.max_repeat,
  });
  const fault = sequentialFault(rule, cap);
  if (fault) problems.add(fault);
  if (setup?.agent.type === "recorded") {
    problems.add("Repeat auto needs fresh trials, and a recorded agent has only its recordings.");
  }
  if (flags.minPassRate !== undefined) {
    problems.add("With repeat auto, --reliable and --unreliable take the place of --min-pass-rate.");
  }

  function repeatOf({ test, positionOf }: ReadTest): number {
    if (flags.repeat || flags.maxRepeat || !test.repeat) return cap;
    const tooLow = !fault && sequentialFault(rule, test.repeat);
    if (tooLow)
      problems.add(`With repeat auto, a test's repeat is its cap. ${tooLow}`, positionOf(["repeat"]));
    return test.repeat;
  }
  return { stopping: rule, repeatOf };
}
