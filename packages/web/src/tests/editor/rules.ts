import { isObject, type JsonObject, textOf } from "#core/data/json";
import type { ParameterCondition } from "#core/tools/mock-schema";
import { type Binding, filled, type Optional } from "../../form/binding";

export type RuleKind = "equals" | "regex" | "llm" | "one_of" | "any";

/** What one argument must be, in whichever of the two stored forms it came. */
export interface Rule {
  path: string;
  kind: RuleKind;
  value: unknown;
  optional?: boolean;
  /** It was written as a plain value, and so matches an object that has more keys. */
  isPlain?: boolean;
  /** The condition that it was read from, whose other keys are kept. */
  original?: ParameterCondition;
  error?: string;
}

export interface Rules {
  rules: Rule[];
  set(rules: Rule[]): void;
  /** ElevenLabs' form holds only text, and has neither `one_of` nor `optional`. */
  isWire: boolean;
}

const kinds: RuleKind[] = ["equals", "regex", "llm", "one_of", "any"];

const kindIn = (matcher: unknown) => kinds.find((kind) => isObject(matcher) && kind in matcher);

function readMatcher(path: string, matcher: unknown): Rule {
  const kind = kindIn(matcher);
  if (!kind || !isObject(matcher)) return { path, kind: "equals", value: matcher, isPlain: true };
  return { path, kind, value: matcher[kind], optional: matcher.optional === true };
}

function writeMatcher({ kind, value, optional, isPlain }: Rule): unknown {
  if (kind === "equals" && isPlain && !optional && !kindIn(value)) return value;
  return { [kind]: kind === "any" || value, ...(optional && { optional }) };
}

/** A check's `with`, or a mock's `when`. */
export function ownRules(written: Optional<JsonObject>): Rules {
  const binding = filled(written, {});
  return {
    rules: Object.entries(binding.value).map(([path, matcher]) => ({
      ...readMatcher(path, matcher),
      error: binding.at(path).error,
    })),
    set: (rules) => binding.set(Object.fromEntries(rules.map((rule) => [rule.path, writeMatcher(rule)]))),
    isWire: false,
  };
}

function readEval(written: ParameterCondition["eval"]): Pick<Rule, "kind" | "value"> {
  if (written.type === "exact") return { kind: "equals", value: written.expected_value };
  if (written.type === "regex") return { kind: "regex", value: written.pattern };
  return written.type === "llm" ? { kind: "llm", value: written.description } : { kind: "any", value: true };
}

function writeEval({ kind, value }: Rule): ParameterCondition["eval"] {
  if (kind === "equals") return { type: "exact", expected_value: textOf(value) };
  if (kind === "regex") return { type: "regex", pattern: textOf(value) };
  return kind === "llm" ? { type: "llm", description: textOf(value) } : { type: "anything" };
}

function writeCondition(rule: Rule): ParameterCondition {
  const { original, path } = rule;
  const written = writeEval(rule);
  return {
    ...original,
    path,
    eval: { ...(original?.eval.type === written.type && original.eval), ...written },
  };
}

/** ElevenLabs' `parameters`, or a mock's `parameter_conditions`. */
export function wireRules(binding: Binding<ParameterCondition[]>): Rules {
  return {
    rules: binding.value.map((original, index) => ({
      path: original.path,
      ...readEval(original.eval),
      original,
      error: binding.problemsAt(index)[0]?.message,
    })),
    set: (rules) => binding.set(rules.map(writeCondition)),
    isWire: true,
  };
}

/** Each dotted path that a JSON Schema declares, with its own schema. A list is entered at its first item. */
export function pathsOf(schema: unknown, above: string[] = []): [string, JsonObject][] {
  if (!isObject(schema)) return [];
  const parts = isObject(schema.items) ? { 0: schema.items } : schema.properties;
  return Object.entries(isObject(parts) ? parts : {}).flatMap(([name, part]): [string, JsonObject][] =>
    isObject(part) ? [[[...above, name].join("."), part], ...pathsOf(part, [...above, name])] : [],
  );
}
