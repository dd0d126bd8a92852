import { dirname } from "node:path";
import type { Source } from "#service/planning/source";
import { Problems } from "#service/refusal";
import { gatherSecrets, makePlan, type PlanFlags, type Planned } from "../planning/make-plan";
import type { Secrets } from "../planning/secrets";
import { readVariants } from "../planning/variants";
import { type ProjectFlags, refuseProjectFlags } from "../project/options";
import type { SuiteLocation } from "../suite/find-suite";
import { readSuite } from "../suite/read-suite";

export interface SuiteFlags extends PlanFlags, ProjectFlags {
  tests?: string[];
  variant?: string[];
}

export interface PlannedVariant extends Planned {
  /** Absent when there is only one. */
  name?: string;
}

async function readSource(location: SuiteLocation, flags: SuiteFlags, problems: Problems): Promise<Source> {
  if (location.isProject) {
    const { readProject } = await import("../project/read-project");
    return readProject(dirname(location.file), { ...flags, ...flags.ofVariant }, problems);
  }
  refuseProjectFlags(flags);
  return readSuite(location, flags.tests ?? [], problems);
}

/** Everything that is checked before the first call. It refuses with every problem that it finds. */
export async function planSuite(location: SuiteLocation, flags: SuiteFlags): Promise<Planned> {
  const problems = new Problems();
  return makePlan(await readSource(location, flags, problems), flags, problems);
}

/** A plan for each `--variant`, or else the suite's one. */
export async function planVariants(location: SuiteLocation, flags: SuiteFlags): Promise<PlannedVariant[]> {
  const planned: PlannedVariant[] = [];
  for (const { name, flags: own } of readVariants(flags.variant)) {
    const one = await planSuite(location, { ...flags, ofVariant: own });
    planned.push(name === undefined ? one : { ...one, name, plan: { ...one.plan, purpose: "variant" } });
  }
  return planned;
}

/** For a run that is resumed. Its plan is frozen, so other faults of the suite no longer matter. */
export async function secretsOfSuite(location: SuiteLocation, flags: SuiteFlags): Promise<Secrets> {
  return gatherSecrets(await readSource(location, flags, new Problems()), flags);
}
