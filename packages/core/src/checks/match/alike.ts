import { distance } from "fastest-levenshtein";
import { isIndex, isObject, parseJson, valueAt } from "../../data/json";
import { foldWidely, REGROUPED_LENGTH, wordsOf } from "./heard-text";

// How widely a forbidden call is recognised. Nothing here serves to pass a check that wants a call.

const bareName = (name: string) => foldWidely(name).replace(/[\s_-]/g, "");

/** The same but for case and dividers: orderId and order_id. */
const isSameName = (one: string, other: string) => bareName(one) === bareName(other);

/** One letter more, less, swapped or changed. Not the first, nor a digit: those tell get from set and v1 from v2. */
export function isSlipFor(written: string, actual: string): boolean {
  const [one, other] = [bareName(written), bareName(actual)];
  if (one.length < 5 || one[0] !== other[0] || Math.abs(one.length - other.length) > 1) return false;
  if (one.replace(/\D/g, "") !== other.replace(/\D/g, "")) return false;
  const sorted = (name: string) => [...name].sort().join("");
  return distance(one, other) <= (sorted(one) === sorted(other) ? 2 : 1);
}

/** Frameworks and models put a namespace before a tool's name, or let a control token trail it. */
export function isSameTool(written: string, called: string): boolean {
  const partsOf = (name: string) => name.split(/__|[.:/]|<\|/);
  return (
    [called, ...partsOf(called)].some((part) => isSameName(written, part)) ||
    isSameName(partsOf(written).at(-1) ?? "", called)
  );
}

function pathsBelow(value: unknown, [key, ...rest]: string[]): string[][] {
  if (key === undefined) return [[]];
  if (typeof value !== "object" || value === null) return [];
  const entries = Object.entries(value);
  const within = (chosen: typeof entries, keys: string[]) =>
    chosen.flatMap(([name, inner]) => pathsBelow(inner, keys).map((path) => [name, ...path]));
  if (Array.isArray(value)) return within(entries, isIndex(key) ? rest : [key, ...rest]);
  const named = entries.filter(([name]) => isSameName(key, name));
  const near = named.length > 0 ? named : entries.filter(([name]) => isSlipFor(key, name));
  return near.length > 0 ? within(near, rest) : within(entries, [key, ...rest]);
}

/** The paths in a value that a written one may mean: in another spelling, at any place of a list, or further in. */
export function pathsLike(value: unknown, path: string): string[] {
  const found = pathsBelow(value, path.split(".")).map((keys) => keys.join("."));
  return [...new Set([path, ...found])].filter((one) => valueAt(value, one) !== undefined);
}

const answers: Record<string, string> = {
  yes: "true",
  on: "true",
  1: "true",
  no: "false",
  off: "false",
  0: "false",
};

/** Undefined for an id so long that a number would lose digits of it. */
function numberIn(text: string): number | undefined {
  const bare = text.replace(/\p{Sc} ?|[,_](?=\d{3}(?!\d))/gu, "").trim();
  const isNumber = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,2})?$/.test(bare) && !/\d{16}/.test(bare);
  return isNumber ? Number(bare) : undefined;
}

/** The national number of one that has a country code. */
function isSamePhone(one: string, other: string): boolean {
  const national = other.replace(/^0/, "");
  const prefix = one.slice(0, -national.length);
  return /^\d{9,}$/.test(national) && one.endsWith(national) && /^\+\d{0,3}$/.test(prefix);
}

/** Whether a person would take two values for the same, whatever their types, case and grouping. */
export function isAlike(wanted: unknown, actual: unknown): boolean {
  if (Array.isArray(wanted) || isObject(wanted)) {
    const given = typeof actual === "string" ? parseJson(actual) : actual;
    if (typeof given !== "object" || given === null || Array.isArray(given) !== Array.isArray(wanted))
      return false;
    const entries = Object.entries(wanted);
    return (
      entries.length === Object.keys(given).length &&
      entries.every(([key, inner]) =>
        pathsLike(given, key).some((path) => isAlike(inner, valueAt(given, path))),
      )
    );
  }
  if (typeof actual === "object" && actual !== null) return false;
  const [one = "", other = ""] = [wanted, actual].map((value) => foldWidely(String(value)).trim());
  if (one === other || answers[one] === other || answers[other] === one) return true;
  const [letters = "", others = ""] = [one, other].map((text) => wordsOf(text).join(""));
  if (isSamePhone(letters, others) || isSamePhone(others, letters)) return true;
  const [number, otherNumber] = [numberIn(one), numberIn(other)];
  if (number !== undefined && otherNumber !== undefined) return number === otherNumber;
  return letters.length >= REGROUPED_LENGTH && letters === others;
}
