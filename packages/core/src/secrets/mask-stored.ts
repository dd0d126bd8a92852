import type { Report } from "../results/report";
import type { Plan } from "../runs/plan";
import type { Test } from "../tests/schema";
import { isPlainWord } from "./guess";
import { mask, maskSettings, type Roles } from "./mask";
import { MASK, roles } from "./reference";
import { secretVariablesOf } from "./variables";

// Plans and reports that the first release stored may hold credentials as text. They are masked as they are read.

const valuesIn = (settings: Roles) =>
  roles.flatMap((role) => mask(settings[role], secretVariablesOf(settings)).values);

/** An error may quote a URL, and a reply may repeat a header. */
function maskValues<Shown>(shown: Shown, values: string[]): Shown {
  const hidden = values.filter((value) => value.length >= 8 && !isPlainWord(value));
  if (hidden.length === 0) return shown;
  hidden.sort((a, b) => b.length - a.length);
  const maskText = (text: string) => hidden.reduce((masked, value) => masked.replaceAll(value, MASK), text);
  return JSON.parse(
    JSON.stringify(shown, (_key, value) => (typeof value === "string" ? maskText(value) : value)),
  );
}

/** Works a stored document out once. Those never change. */
function once<Stored extends object, Result>(work: (stored: Stored) => Result) {
  const known = new WeakMap<Stored, Result>();
  return (stored: Stored): Result => {
    const result = known.get(stored) ?? work(stored);
    known.set(stored, result);
    return result;
  };
}

export const maskReport = once((report: Report): Report => {
  const { settings, comparison } = report;
  const values = valuesIn(settings);
  const secretVariables = secretVariablesOf(settings);
  const side = (setting: string, value: unknown) => {
    const field = setting.replace(/^\w+\./, "");
    return mask({ model: "", [field]: value }, secretVariables).document[field];
  };
  const changes = comparison?.settings.map(({ setting, before, after }) => ({
    setting,
    before: side(setting, before),
    after: side(setting, after),
  }));
  const masked = {
    ...report,
    ...(comparison && changes && { comparison: { ...comparison, settings: changes } }),
    settings: maskSettings(settings),
  };
  return maskValues(masked, values);
});

const secretsOfPlan = once(({ agent, judge, simulator, tests }: Plan) => ({
  variables: secretVariablesOf(
    { agent, judge, simulator },
    tests.map(({ test }) => test),
  ),
  values: valuesIn({ agent, judge, simulator }),
}));

/** A test of this plan, as it may be shown. */
export const maskTest = (plan: Plan, test: Test) => mask(test, secretsOfPlan(plan).variables).document;

/** What came of one of this plan's tests, such as a transcript, as it may be shown. */
export function maskOutcome<Shown>(plan: Plan, index: number, shown: Shown): Shown {
  const { variables, values } = secretsOfPlan(plan);
  const own = variables.size > 0 ? plan.tests[index]?.test.dynamic_variables : undefined;
  return maskValues(shown, [...values, ...(own ? mask(plan.tests[index]?.test, variables).values : [])]);
}
