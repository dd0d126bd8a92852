export interface TrialKey {
  run: string;
  /** The test's index in the run's frozen plan. */
  test: number;
  repetition: number;
}

export function trialId({ run, test, repetition }: TrialKey): string {
  return `${run}-${test}-${repetition}`;
}

export function parseTrialId(id: string): TrialKey | undefined {
  const [, run, test, repetition] = /^(\w+)-(\d{1,7})-(\d{1,4})$/.exec(id) ?? [];
  return run === undefined ? undefined : { run, test: Number(test), repetition: Number(repetition) };
}
