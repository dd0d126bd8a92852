import { canonicalJson, isObject } from "../data/json";
import { sizeOf } from "../statistics/exact-test";
import type { Comparable } from "./comparable";
import type { ClusterChange, SettingChange } from "./comparison";

const failuresOf = ({ clusters }: Comparable) => clusters.filter(({ status }) => status === "failed");

/** Failure clusters by id: the new ones, those that persist, then those that are gone. */
export function clusterChanges(before: Comparable, after: Comparable): ClusterChange[] {
  const earlier = new Map(failuresOf(before).map((cluster) => [cluster.id, cluster]));
  const present = failuresOf(after).map(({ id, title, trials, tests }): ClusterChange => {
    const then = earlier.get(id);
    earlier.delete(id);
    return {
      id,
      title,
      change: then ? "persisting" : "new",
      before: then?.trials ?? 0,
      after: trials,
      tests,
    };
  });

  // A failure has not gone away just because the tests that showed it were not graded again.
  const regraded = new Set(after.tests.filter((test) => sizeOf(test) > 0).map(({ id }) => id));
  const lookedFor = new Set(
    before.tests.flatMap((test) => (regraded.has(test.id) ? test.clusters : [])).map(({ id }) => id),
  );
  const gone = [...earlier.values()]
    .filter(({ id }) => lookedFor.has(id))
    .map(
      ({ id, title, trials, tests }): ClusterChange => ({
        id,
        title,
        change: "gone",
        before: trials,
        after: 0,
        tests,
      }),
    );
  return [...present.sort((a, b) => Number(a.before > 0) - Number(b.before > 0)), ...gone];
}

function flatSettings({ settings }: Comparable): Map<string, unknown> {
  const flat = new Map<string, unknown>([["environment", settings.environment]]);
  for (const [key, value] of Object.entries(settings.agent ?? {})) {
    if (!key.startsWith("api_key")) flat.set(`agent.${key}`, withoutSecretNames(value));
  }
  for (const role of ["judge", "simulator"] as const) {
    flat.set(`${role}.model`, settings[role]?.model).set(`${role}.params`, settings[role]?.params);
  }
  return flat;
}

/** The name under which a secret is kept may differ in every run, and says nothing about the agent. */
function withoutSecretNames(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutSecretNames);
  if (!isObject(value)) return value;
  if (typeof (value.secret ?? value.secret_id) === "string") return "(a secret)";
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withoutSecretNames(inner)]));
}

export function settingChanges(before: Comparable, after: Comparable): SettingChange[] {
  const [earlier, later] = [flatSettings(before), flatSettings(after)];
  return [...new Set([...earlier.keys(), ...later.keys()])]
    .map((setting) => ({ setting, before: earlier.get(setting) ?? null, after: later.get(setting) ?? null }))
    .filter((change) => canonicalJson(change.before) !== canonicalJson(change.after));
}
