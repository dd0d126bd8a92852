import { matcherKeys } from "#core/checks/match/schema-fit";
import type { CheckSpec } from "#core/checks/schema";
import type { ToolCall } from "#core/conversations/conversation";
import { groupBy } from "#core/data/group-by";
import { canonicalJson, isObject, type JsonObject } from "#core/data/json";
import { MASK } from "#core/secrets/reference";
import { variableNames } from "#core/text/template";
import type { MockSpec } from "#core/tools/mock-schema";
import { systemToolNames } from "#core/tools/system-tools";
import { asValue, isPlainNumber, structureIn } from "./json-text";
import { literal } from "./literal";

/** No model writes a sentence the same way twice, so text of this many words only has to be there. */
const PROSE_WORDS = 8;
const anything = { any: true };

function isProse(text: string): boolean {
  return text.trim().split(/\s+/, PROSE_WORDS).length === PROSE_WORDS;
}

function mapValues(object: JsonObject, change: (value: unknown) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

/** Values that a trial cannot be expected to give, such as that one conversation's id. */
export type Particulars = ReadonlySet<string>;

const isParticular = (value: unknown, particulars: Particulars) =>
  typeof value !== "object" && particulars.has(String(value));

function isExact(value: unknown, particulars: Particulars): boolean {
  if (isParticular(value, particulars)) return false;
  if (typeof value === "string") return !isProse(value) && variableNames(value).length === 0;
  if (typeof value === "number") return isPlainNumber(value);
  return (
    typeof value !== "object" ||
    value === null ||
    Object.values(value).every((item) => isExact(item, particulars))
  );
}

function matcherFor(value: unknown, particulars: Particulars): unknown {
  if (isExact(value, particulars)) {
    // Compared whole, a mapping may hold keys that the tool does not declare, as real calls do.
    return [value].flat().some((item) => typeof item === "object" && item !== null)
      ? { equals: value }
      : value;
  }
  if (typeof value === "string") return isProse(value) || particulars.has(value) ? anything : literal(value);
  const matcher = (item: unknown) => matcherFor(item, particulars);
  if (Array.isArray(value)) return value.map(matcher);
  const isPlainMapping = isObject(value) && !Object.keys(value).some((key) => matcherKeys.includes(key));
  return isPlainMapping ? mapValues(value, matcher) : anything;
}

/** What a system tool says is the model's own wording, and ElevenLabs adds the `system__` arguments itself. */
function isIncidental(tool: string, argument: string): boolean {
  return (
    argument.startsWith("system__") || (systemToolNames.includes(tool) && /reason|message/.test(argument))
  );
}

/** Undefined when there is nothing to compare. */
function patternOf(call: ToolCall, particulars: Particulars): JsonObject | undefined {
  const given = Object.entries(structureIn(call.arguments) ?? {});
  const telling = given.filter(
    ([argument, value]) =>
      !isIncidental(call.name, argument) &&
      !isParticular(value, particulars) &&
      !String(value).includes(MASK),
  );
  return telling.length > 0
    ? mapValues(Object.fromEntries(telling), (value) => matcherFor(value, particulars))
    : undefined;
}

export function checkFor(call: ToolCall, particulars: Particulars = new Set()): CheckSpec {
  const pattern = patternOf(call, particulars);
  return { called: call.name, ...(pattern && { with: pattern }) };
}

function mockFor(call: ToolCall, particulars: Particulars): MockSpec[] {
  if (!call.result) return [];
  const { value, is_error } = call.result;
  const when = patternOf(call, particulars);
  const result = variableNames(value).length > 0 ? literal(value) : asValue(value);
  return [{ ...(when && { when }), ...(is_error ? { error: literal(value) } : { result }) }];
}

/** Each recorded result answers the arguments that it was given for. */
export function mocksFor(
  calls: ToolCall[],
  particulars: Particulars,
): { mocks: Record<string, MockSpec[]>; notes: string[] } {
  const notes: string[] = [];
  const mockable = calls.filter((call) => call.result && !systemToolNames.includes(call.name));
  const entries = [...groupBy(mockable, (call) => call.name)].map(([name, made]) => {
    const alike = [
      ...groupBy(
        made.flatMap((call) => mockFor(call, particulars)),
        (mock) => canonicalJson(mock.when ?? {}),
      ).values(),
    ];
    if (alike.some((mocks) => new Set(mocks.map(canonicalJson)).size > 1)) {
      notes.push(`${name} gave different results for the same arguments. Its mock gives the first.`);
    }
    // A mock also fits calls with more arguments than it lists, so the most particular go first.
    const detail = (mock: MockSpec) => JSON.stringify(mock.when ?? {}).split('":').length;
    return [name, alike.flatMap((mocks) => mocks.slice(0, 1)).sort((a, b) => detail(b) - detail(a))] as const;
  });
  return { mocks: Object.fromEntries(entries), notes };
}
