import { converses } from "#core/agents/abilities";
import type { Problem } from "#core/data/problem";
import type { RunOptions } from "#core/runs/options";
import type { Setup } from "#core/runs/plan";
import { autoRepeatOf, type StoppingRule, sequentialFault } from "#core/runs/stopping";
import type { Test } from "#core/tests/schema";
import type { Problems } from "../refusal";
import type { Policy } from "./source";
import type { RunDefaults } from "./written-schemas";

interface Asked {
  setup?: Setup;
  defaults: RunDefaults;
  options: RunOptions;
  policy: Policy;
}

interface Repeats {
  stopping: StoppingRule;
  /** Under a sequential rule, `repeat` is the test's cap. */
  repeatOf(test: Test): { repeat: number; fault?: Problem };
}

/** An option beats a test's own `repeat`, which beats the suite's. */
export function readRepeats({ setup, defaults, options, policy }: Asked, problems: Problems): Repeats {
  const refuse = (option: string, message: string) => problems.addAll([{ path: [option], message }]);
  const { nameOf } = policy;
  const wanted = options.repeat_count ?? defaults.repeat ?? 1;
  if (wanted !== "auto") {
    for (const field of Object.keys(options.stopping ?? {}))
      refuse("stopping", `${nameOf(`stopping.${field}`)} needs ${nameOf("repeat_count")} auto.`);
    const repeatOf = (test: Test) => ({ repeat: options.repeat_count ? wanted : (test.repeat ?? wanted) });
    return { stopping: { kind: "fixed" }, repeatOf };
  }

  const { rule, cap } = autoRepeatOf({ ...defaults.auto_repeat, ...options.stopping });
  const ruleFault = sequentialFault(rule, cap);
  if (ruleFault) refuse("stopping", `${nameOf("stopping")}: ${ruleFault}`);
  if (setup && !converses(setup.agent))
    refuse("repeat_count", "Repeat auto needs fresh trials, and a recorded agent has only its recordings.");
  if (options.min_pass_rate != null) {
    const rates = `${nameOf("stopping.reliable")} and ${nameOf("stopping.unreliable")}`;
    refuse("min_pass_rate", `With repeat auto, ${rates} take the place of ${nameOf("min_pass_rate")}.`);
  }
  function repeatOf({ repeat }: Test) {
    if (options.repeat_count || options.stopping?.max_repeat || !repeat) return { repeat: cap };
    const tooLow = !ruleFault && sequentialFault(rule, repeat);
    const message = `With repeat auto, a test's repeat is its cap. ${tooLow}`;
    return { repeat, fault: tooLow ? { path: ["repeat"], message } : undefined };
  }
  return { stopping: rule, repeatOf };
}
