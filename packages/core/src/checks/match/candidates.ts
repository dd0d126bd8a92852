import { groupBy } from "../../data/group-by";
import { valueAt } from "../../data/json";
import type { CallPattern, SeenCall } from "./call-pattern";
import type { Field } from "./matcher";

/** The one plain value that a field allows, whatever the variables are. */
function fixedValue({ matcher, optional, barePath }: Field): unknown {
  if (matcher.kind !== "equals" || optional || barePath !== undefined) return undefined;
  // Text beyond ASCII has several Unicode forms, which are all equal.
  return typeof matcher.value === "object" || /\{\{|\P{ASCII}/u.test(String(matcher.value))
    ? undefined
    : matcher.value;
}

/** Looks up the calls that a pattern could fit, each with its position, so that it need not be held against all. */
export function candidatesAmong<Seen extends SeenCall>(
  calls: Seen[],
): (pattern: CallPattern) => [number, Seen][] {
  const all = [...calls.entries()];
  const byPath = new Map<string, Map<unknown, [number, Seen][]>>();

  function narrowedBy(field: Field): [number, Seen][] {
    const value = fixedValue(field);
    if (value === undefined) return all;
    const byValue = byPath.get(field.path) ?? groupBy(all, ([, seen]) => valueAt(seen.arguments, field.path));
    byPath.set(field.path, byValue);
    return byValue.get(value) ?? [];
  }

  return ({ fields }) =>
    fields.map(narrowedBy).reduce((fewest, some) => (some.length < fewest.length ? some : fewest), all);
}
