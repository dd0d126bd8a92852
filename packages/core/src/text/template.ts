import { isObject, parseJson, textOf } from "../data/json";
import type { Variables } from "../tests/schema";

const slot = /\{\{\s*([\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*)\s*\}\}/gu;
const loneSlot = new RegExp(`^${slot.source}$`, "u");

/** One pass, so a value that holds `{{x}}` is not expanded again. Unknown names stay as written. */
export function fillTemplate(text: string, variables: Variables, encode = (value: string) => value): string {
  if (!text.includes("{{")) return text;
  return text.replace(slot, (written, name: string) => {
    const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
    return value === undefined ? written : encode(textOf(value));
  });
}

/** Each name once, in the order of the text. */
export function variableNames(text: string): string[] {
  if (!text.includes("{{")) return [];
  return [...new Set(Array.from(text.matchAll(slot), ([, name = ""]) => name))];
}

/** The name, when the text is one variable and nothing else. */
export function loneVariable(text: string): string | undefined {
  return loneSlot.exec(text)?.[1];
}

/** Fills every string in a JSON value. A string that is one variable takes that variable's type. */
export function fillValue(value: unknown, variables: Variables): unknown {
  if (Array.isArray(value)) return value.map((item) => fillValue(item, variables));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fillValue(item, variables)]));
  }
  if (typeof value !== "string") return value;
  const name = loneVariable(value);
  return name !== undefined && Object.hasOwn(variables, name)
    ? variables[name]
    : fillTemplate(value, variables);
}

/** Fills text that may be JSON, which then stays JSON whatever quotes the values hold. */
export function fillJsonText(text: string, variables: Variables): string {
  if (!text.includes("{{")) return text;
  if (parseJson(text) === undefined) return fillTemplate(text, variables);
  return fillTemplate(text, variables, (value) => JSON.stringify(value).slice(1, -1));
}
