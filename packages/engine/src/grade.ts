import type { CheckResult } from "#core/results/trial";
import type { Check, Consult } from "#core/tests/script";
import { clip } from "#core/text/wording";
import { variablesOf } from "./assignments";
import { Fault } from "./fault";
import { JudgeQuestions } from "./judge";
import type { LiveTrial } from "./live-trial";
import { answersIn, withoutGreeting } from "./untested";

export interface Grades {
  checks: CheckResult[];
  /** The checks that failed with no help from the judge. */
  failedByCode: CheckResult[];
  /** Why the judge gave no verdicts. */
  fault?: Fault;
}

const noJudge: Consult = () => undefined;

/** Masking a secret must not change a verdict, and what is said of the verdict must not show the secret. */
function run(trial: LiveTrial, check: Check, consult: Consult): CheckResult {
  const { progress, unmasked } = trial;
  const variablesAt = (turn: number) => variablesOf(trial, turn);
  const { id } = check;
  const graded = { id, ...check({ turns: progress.turns, variablesAt }, consult) };
  const ownWords = graded.status === "passed" && graded.turn === 0 && withoutGreeting(trial);
  const result = ownWords ? { id, ...check({ turns: ownWords, variablesAt }, consult) } : graded;
  if (unmasked.size === 0) return result;
  const turns = (ownWords || progress.turns).map((turn) => unmasked.get(turn) ?? turn);
  const { expected, status, turn, cause } = check({ turns, variablesAt }, noJudge);
  if (status === result.status || status === "ungraded") return result;
  return {
    id,
    expected,
    status,
    turn,
    ...(cause && { cause, got: "a reply that holds a secret, masked in the transcript" }),
  };
}

const failures = (results: CheckResult[]) => results.filter(({ status }) => status === "failed");

/** Throws a Fault if there is no whole conversation to grade. */
export async function grade(trial: LiveTrial): Promise<Grades> {
  if (answersIn(trial).length === 0) {
    const message = "it holds no answer of the agent's, so there is nothing to grade.";
    throw new Fault({ blame: "setup", name: "The conversation" }, { kind: "invalid", message });
  }
  const grades = await runChecks(trial);
  const { lateCall } = trial.progress;
  if (lateCall === undefined) return grades;
  const message = `it called ${clip(lateCall, 64)} after it had replied. Wait for every callTool before returning.`;
  throw new Fault({ blame: "agent", name: "The agent" }, { kind: "unusable", message });
}

/** Runs the checks once to learn their questions, asks the judge all of them, and runs them again with its answers. */
async function runChecks(trial: LiveTrial): Promise<Grades> {
  const { script, progress } = trial;
  const pending = new JudgeQuestions();
  const checks = script.checks.map((check) => run(trial, check, (question) => pending.add(question)));
  const failedByCode = failures(checks);
  // A runaway agent has failed already, and its transcript is the dearest to judge.
  if (pending.isEmpty || progress.ending === "step_limit") return { checks, failedByCode };
  try {
    const consult = await pending.putToJudge(trial);
    return { checks: script.checks.map((check) => run(trial, check, consult)), failedByCode };
  } catch (error) {
    if (error instanceof Fault) return { checks, failedByCode, fault: error };
    throw error;
  }
}

/** The failed checks that no further turn could have mended. */
export function violationsSoFar(trial: LiveTrial): CheckResult[] {
  const prohibitions = trial.script.checks.filter(({ forbids }) => forbids);
  return failures(prohibitions.map((check) => run(trial, check, noJudge)));
}
