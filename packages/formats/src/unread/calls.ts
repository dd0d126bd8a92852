import type { ToolCall } from "#core/conversations/conversation";
import { canonicalJson, isObject, type JsonObject, parseJson, textOf } from "#core/data/json";
import { names, namesCall, snakeCase } from "./names";

/** What one part of a reply tells of a call. A stream spreads a call over several. */
export interface CallSign {
  id?: string;
  name?: string;
  /** The arguments, or a piece of their text. */
  arguments?: unknown;
}

const idKey = /^(tool_(call_|use_)?id|call_id)$/;
const nameKey = /^(tool|function|(tool|function)_(call_)?name)$/;
const argumentsKey =
  /^((tool_|function_)?(arg(ument)?s|input|param(eter)?s)(_text)?(_delta)?|partial_json|delta)$/;
const resultKey = /^(tool_)?(result|output|response|content|observation|error|is_error|artifact)$/;

function valuesAt(object: JsonObject, pattern: RegExp): unknown[] {
  return Object.keys(object).flatMap((key) => (pattern.test(snakeCase(key)) ? [object[key]] : []));
}

const firstText = (values: unknown[]) => values.filter((value) => typeof value === "string").find(Boolean);

export function isFieldOfCall(name: string): boolean {
  return [idKey, nameKey, argumentsKey, resultKey].some((pattern) => pattern.test(name));
}

/** Whether an object has the fields of a call, whatever it is called. */
export function hasShapeOfCall(object: JsonObject): boolean {
  const hasArguments = (object.arguments ?? object.args) !== undefined || isObject(object.input);
  if (typeof object.name === "string" && hasArguments) return true;
  return Object.keys(object).some((key) => {
    const name = typeof object[key] === "string" && object[key] !== "" && snakeCase(key);
    return name && (idKey.test(name) || nameKey.test(name));
  });
}

/** A tool as it is offered has a description or a schema, and no arguments. */
export function isDefinition(tool: unknown): boolean {
  if (!isObject(tool)) return false;
  const { description, parameters, input_schema, inputSchema, ...rest } = isObject(tool.function)
    ? tool.function
    : tool;
  const schema = input_schema ?? inputSchema ?? parameters;
  const hasSchema =
    isObject(schema) &&
    (schema.type === "object" ||
      "properties" in schema ||
      (tool.type === "function" && textOf(schema) === "{}"));
  return (hasSchema || description !== undefined) && valuesAt(rest, argumentsKey).length === 0;
}

/** The calls in a value that is known to be about calls. */
export function signsIn(value: unknown): CallSign[] {
  if (typeof value === "string") {
    const json = parseJson(value);
    if (typeof json === "object") return signsIn(json);
    return /^(none|null|)$/i.test(value) ? [] : [{ name: value }];
  }
  if (Array.isArray(value)) return value.flatMap(signsIn);
  // A count or a flag tells only that there was a call.
  if (!isObject(value)) return value ? [{}] : [];

  const id = firstText([...valuesAt(value, idKey), value.id]);
  const name = firstText([...valuesAt(value, nameKey), value.name]);
  const given = valuesAt(value, argumentsKey).find(Boolean);
  if (name) return [{ id, name, arguments: given }];
  const inner = Object.entries(value).flatMap(([key, child]) => {
    const field = snakeCase(key);
    return typeof child === "object" && !argumentsKey.test(field) && !resultKey.test(field)
      ? signsIn(child)
      : [];
  });
  if (inner.length > 0) return inner.map((sign) => ({ ...sign, id: sign.id ?? id }));
  const isFilled = Object.values(value).some((child) => child && typeof child !== "number");
  return isFilled ? [{ id, arguments: given }] : [];
}

const unspaced = (text: string) => text.replace(/\s/g, "");

/** Whether a sign tells nothing that the call does not. Ids do not count, since one call may go by several. */
export function isSignOf({ name, arguments: given }: CallSign, call: ToolCall): boolean {
  if (name !== undefined && name !== call.name) return false;
  if (given === undefined || textOf(given) === "{}") return true;
  if (typeof given === "string" && unspaced(call.arguments).includes(unspaced(given))) return true;
  const value = typeof given === "string" ? parseJson(given) : given;
  return value !== undefined && canonicalJson(value) === canonicalJson(parseJson(call.arguments));
}

/** The calls that some signs add up to. Those that name no tool add to the call before. */
export function callsFrom(signs: CallSign[]): ToolCall[] {
  const calls: ToolCall[] = [];
  for (const sign of signs) {
    const { id = "", name, arguments: given } = sign;
    const same = calls.findLast((call) => (id ? call.id === id : isSignOf(sign, call)));
    const call = name === undefined ? (same ?? calls.at(-1)) : same?.name === name && same;
    if (!call && name !== undefined) calls.push({ id, name, arguments: textOf(given ?? "") });
    if (!call || given === undefined) continue;
    const isPiece = typeof given === "string" && !isObject(parseJson(given));
    call.arguments = isPiece ? call.arguments.replace(/^\{\}$/, "") + given : textOf(given);
  }
  return calls;
}

/** The key that may hold the arguments of a call in which none were found. */
export function unreadArguments(call: unknown): string | undefined {
  if (!isObject(call)) return undefined;
  for (const [key, value] of Object.entries(call)) {
    const name = snakeCase(key);
    const inner = name === "function" && unreadArguments(value);
    if (inner) return `${key}.${inner}`;
    const isEmpty = value === null || value === "" || typeof value === "boolean" || textOf(value) === "{}";
    const isKnown = [nameKey, resultKey, names.attribute, names.aside].some((pattern) => pattern.test(name));
    if (!isEmpty && !isKnown) return key;
  }
  return undefined;
}

/** The key under which a call lists calls of its own, as a call to another agent may. */
export function nestedCalls(call: JsonObject): string | undefined {
  return Object.entries(call).find(([key, value]) => {
    const name = snakeCase(key);
    if (!Array.isArray(value) || isFieldOfCall(name)) return false;
    return value.some((item) => isObject(item) && (namesCall(name) || hasShapeOfCall(item)));
  })?.[0];
}
