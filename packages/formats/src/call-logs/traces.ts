import type { ToolCall } from "#core/conversations/conversation";
import { groupBy } from "#core/data/group-by";
import { canonicalJson, isObject, MAX_NESTING, nestsDeeperThan, parseJson } from "#core/data/json";
import type { Forbidden } from "../unread/forbidden";
import { speakerOf } from "../unread/messages";
import type { Reading, ReadOptions } from "./reader";
import { decoded, type Span } from "./spans";
import {
  answered,
  called,
  gap,
  listIn,
  objectIn,
  type Path,
  refused,
  type Step,
  said,
  turnsFrom,
  unreadIn,
} from "./steps";
import { listSteps } from "./typed-messages";

const isMessage = (item: unknown) =>
  Boolean(speakerOf(item)) || /^(function_call|reasoning)$/.test(String(objectIn(item).type));

/** An item of a list, with the role of its side if it names none. */
function asMessage(item: unknown, role: string): unknown {
  if (!isObject(item)) return typeof item === "string" ? { role, content: item } : item;
  // One of OpenAI's choices, or of Gemini's candidates.
  const inner = [item.message, item.content].find(isMessage);
  if (isObject(inner) && !isMessage(item))
    return { ...inner, finish_reason: item.finish_reason ?? item.finishReason };
  return !item.type && (item.content || item.tool_calls || item.parts) ? { role, ...item } : item;
}

/** The messages in what a model was sent or gave back, whichever provider's request or response it is. */
function messagesIn(value: unknown, role: string): unknown[] | undefined {
  const { messages, contents, choices, candidates, input, output } = objectIn(value);
  const inner = messages ?? contents ?? choices ?? candidates ?? (role === "user" ? input : output);
  const list = Array.isArray(inner) && !isMessage(value) ? inner : [value].flat();
  const items = list.map((item) => asMessage(item, role));
  return items.length === 0 || items.some(isMessage) ? items : undefined;
}

/** The same words or call have the same key, however a later request spells them. */
function keyOf(step: Step): string | undefined {
  if ("text" in step) return `${step.kind} ${step.text.trim()}`;
  if (step.kind !== "call") return undefined;
  const { name, arguments: given } = step.call;
  return `call ${name} ${canonicalJson(parseJson(given || "{}") ?? given)}`;
}

/** Each request to a model repeats some of the conversation so far. This keeps each step once. */
class Timeline {
  readonly steps: Step[] = [];
  readonly #keys: (string | undefined)[] = [];
  readonly #calls: { call: ToolCall; ids: Set<string>; ran?: boolean; result?: Step & { kind: "result" } }[] =
    [];
  /** Where the steps of the trace at hand start. */
  traceStart = 0;

  constructor(private readonly forbidden?: Forbidden) {}

  add(step: Step): void {
    if (step.kind === "result") this.#addResult(step);
    else this.#keys[this.steps.push(step) - 1] = keyOf(step);
    if (step.kind === "call") {
      step.call.id ||= `call_${this.steps.length}`;
      this.#calls.push({ call: step.call, ids: new Set([step.call.id]) });
    }
  }

  #addResult(result: Step & { kind: "result" }): void {
    const { id, name } = result;
    const named = this.#calls.filter(({ call, ids }) => (id ? ids.has(id) : !name || call.name === name));
    const open = named.find((one) => !one.result);
    if (open) open.result = { ...result, id: open.call.id };
    if (open || named.length === 0) this.#keys[this.steps.push(open?.result ?? result) - 1] = undefined;
  }

  /** Adds the steps that do not stand, in their order, at `from` or later. */
  merge(steps: Step[], from: number): void {
    let next = from;
    const matches = steps.map((step, index) => {
      // A user may say "yes" twice, to an agent that sends the model only what is new.
      if (step.kind === "user" && index === steps.length - 1) next = Math.max(next, this.traceStart);
      const key = keyOf(step);
      const found = key === undefined ? -1 : this.#keys.indexOf(key, next);
      if (found >= 0) next = found + 1;
      return this.steps[found];
    });
    // What stands in the user's role before the user's own words is the application's prompt.
    const lastHeard = matches.findLastIndex((known) => known?.kind === "user");
    for (const [index, step] of steps.entries()) {
      const known = matches[index];
      if (!known && (step.kind !== "user" || index > lastHeard)) this.add(step);
      if (known?.kind === "call" && step.kind === "call")
        this.#calls.findLast(({ call }) => call === known.call)?.ids.add(step.call.id);
    }
  }

  /** A tool's span is the call that a model asked for, or else one that the agent's code made. */
  runTool({ tool = {}, input, output, failed }: Span, path: Path): void {
    const step = called(tool.id, tool.name, decoded(input), path);
    if (step.kind !== "call") {
      this.add(step);
      return;
    }
    const waiting = this.#calls.filter(
      ({ call, ran, result }) => !ran && !result && call.name === step.call.name,
    );
    const asked =
      waiting.find(({ ids }) => ids.has(step.call.id)) ??
      waiting.find(({ call }) => keyOf({ kind: "call", call }) === keyOf(step)) ??
      waiting[0];
    if (!asked) this.add(step);
    if (!asked && input === undefined) this.add(gap(`the trace has no arguments for "${step.call.name}"`));
    const own = asked ?? this.#calls.at(-1);
    if (!own) return;
    own.ran = true;
    if (output !== undefined || failed) this.add(answered(own.call.id, undefined, output, failed, path));
  }

  stepsOf(span: Span, side: "input" | "output"): Step[] {
    const path = ["span", span.id, side];
    const value = decoded(span[side]);
    if (value === undefined) return [];
    if (nestsDeeperThan(value, MAX_NESTING))
      return [refused(path, `Values are nested more than ${MAX_NESTING} deep.`)];
    const speaker = side === "input" ? "user" : "agent";
    if (typeof value === "string") {
      // Tracers clip long values.
      return /^\s*\[?\s*\{\s*"/.test(value)
        ? [refused(path, "This JSON is cut off, so its messages cannot be read.")]
        : said(speaker, value, path);
    }
    const messages = messagesIn(value, side === "input" ? "user" : "assistant");
    const { error, incomplete_details } = objectIn(value);
    const gaps = error || incomplete_details ? [gap("a model's reply failed or was cut off")] : [];
    if (messages) return [...listSteps(messages, path, this.forbidden), ...gaps];
    if (span.kind === "model") {
      if (side === "input") return [refused(path, "Expected text, or messages with roles.")];
      // A structured answer, unless it holds calls or an error.
      const words: Step[] = [];
      const text = JSON.stringify(value, (_key, inner: unknown) => {
        if (typeof inner === "string") words.push({ kind: "agent", text: inner });
        return inner;
      });
      return [{ kind: "agent", text }, ...unreadIn({ output: value }, words, path, this.forbidden)];
    }
    // An application's own output, which may only repeat what the model gave.
    const agents = this.steps.filter(({ kind }) => kind !== "user");
    return side === "output"
      ? unreadIn(isObject(value) ? value : { output: listIn(value) }, agents, path, this.forbidden)
      : [];
  }
}

const NO_CONTENT =
  "A model call in this trace has no messages. Have the instrumentation record content on spans, as gen_ai.input.messages and gen_ai.output.messages.";

function readTrace(spans: Span[], timeline: Timeline): void {
  const ids = new Set(spans.map(({ id }) => id));
  const children = groupBy(spans, ({ parent }) => (parent && ids.has(parent) ? parent : undefined));
  const unvisited = new Set(spans);

  /** Whether it, or a model call within it, has an output. `isCovered` when a span around it has. */
  function visit(span: Span, isCovered: boolean, depth: number): boolean {
    if (depth > MAX_NESTING || !unvisited.delete(span)) return false;
    const path = ["span", span.id];
    if (span.isSummary)
      timeline.add(
        refused(
          [],
          "This Langfuse trace has only the ids of its observations. Save what /api/public/traces/{id} gives.",
        ),
      );
    if (span.kind === "tool") timeline.runTool(span, path);
    else timeline.merge(timeline.stepsOf(span, "input"), 0);
    const from = timeline.steps.length;
    const hasOutput = span.kind !== "tool" && span.output !== undefined;
    // Two instrumentations may each give one model call a span, of which one has the messages.
    const covers = isCovered || (hasOutput && span.kind === "model");
    const within = (children.get(span.id) ?? [])
      .map((child) => visit(child, covers, depth + 1))
      .includes(true);
    if (span.kind === "tool") return false;

    // An agent's output may be its whole state, and a model's is new.
    const output = timeline.stepsOf(span, "output");
    timeline.merge(output, output.some(({ kind }) => kind === "user") ? 0 : from);
    if (span.failed && (span.kind !== "other" || depth === 0))
      timeline.add(gap("a span of its trace failed"));
    else if (span.kind === "model" && !hasOutput && !within && !isCovered)
      timeline.add(
        span.input === undefined ? refused([], NO_CONTENT) : gap("the trace has no output for a model call"),
      );
    return hasOutput || within;
  }

  timeline.traceStart = timeline.steps.length;
  for (const root of children.get(undefined) ?? []) visit(root, false, 0);
  if (unvisited.size > 0)
    timeline.add(
      refused([], `The spans of this trace form a loop, or are nested more than ${MAX_NESTING} deep.`),
    );
}

/** The spans of each conversation, by its id: that of a session, or else of a trace. A span may be exported twice. */
export function conversationsAmong<Found extends { span: Span }>(all: Found[]): Map<string, Found[]> {
  const distinct = [...new Map(all.map((one) => [`${one.span.trace} ${one.span.id}`, one])).values()];
  const sessions = new Map(
    distinct.flatMap(({ span }) => (span.conversation ? [[span.trace, span.conversation]] : [])),
  );
  return groupBy(distinct, ({ span }) => sessions.get(span.trace) ?? span.trace);
}

export function readSpans(id: string, spans: Span[], { forbidden }: ReadOptions): Reading {
  const timeline = new Timeline(forbidden);
  const inOrder = spans.toSorted((a, b) => a.start - b.start);
  for (const trace of groupBy(inOrder, (span) => span.trace).values()) readTrace(trace, timeline);
  const read = turnsFrom(timeline.steps);
  return "problems" in read ? read : { ...read, id };
}
