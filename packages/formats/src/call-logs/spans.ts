import { groupBy } from "#core/data/group-by";
import { isObject, type JsonObject, parseJson } from "#core/data/json";
import { listIn, objectIn, textIn } from "./steps";

/** A span of OpenTelemetry's, or an observation or a trace of Langfuse's. */
export interface Span {
  trace: string;
  id: string;
  parent?: string;
  /** Orders the spans of one file. */
  start: number;
  conversation?: string;
  kind: "model" | "tool" | "agent" | "other";
  input?: unknown;
  output?: unknown;
  tool?: { id?: unknown; name?: unknown };
  failed: boolean;
  /** A list of traces gives only the ids of each one's observations. */
  isSummary?: boolean;
}

/** Lists and objects are kept as JSON text, and sometimes as JSON text of that. */
export function decoded(value: unknown): unknown {
  const inner = typeof value === "string" && /^\s*["[{]/.test(value) ? parseJson(value) : undefined;
  return inner === undefined ? value : decoded(inner);
}

/** OTLP wraps each value in its type, and Jaeger does not. */
function plainValue(value: unknown): unknown {
  if (!isObject(value)) return value;
  if (value.arrayValue) return listIn(objectIn(value.arrayValue).values).map(plainValue);
  if (value.kvlistValue) return attributesIn(objectIn(value.kvlistValue).values);
  return Number.isSafeInteger(Number(value.intValue)) ? Number(value.intValue) : Object.values(value)[0];
}

function attributesIn(pairs: unknown): JsonObject {
  return Object.fromEntries(
    listIn(pairs)
      .map(objectIn)
      .map(({ key, value }) => [key, plainValue(value)]),
  );
}

/** The list that older instrumentations spread over attributes such as `gen_ai.prompt.0.tool_calls.1.name`. */
function numbered(attributes: JsonObject, prefix: string): JsonObject[] | undefined {
  const fields = Object.entries(attributes).flatMap(([key, value]) => {
    const [, index, field = ""] =
      (key.startsWith(prefix) && /^(\d+)\.(.+)/.exec(key.slice(prefix.length))) || [];
    return index ? [{ index: Number(index), field, value }] : [];
  });
  if (fields.length === 0) return undefined;
  return [
    ...groupBy(
      fields.toSorted((a, b) => a.index - b.index),
      ({ index }) => index,
    ).values(),
  ].map((own) => {
    const flat = Object.fromEntries(own.map(({ field, value }) => [field, value]));
    const tool_calls = numbered(flat, "tool_calls.");
    const rest = Object.fromEntries(Object.entries(flat).filter(([key]) => !/^tool_calls\.\d/.test(key)));
    return { ...rest, ...(tool_calls && { tool_calls }) };
  });
}

function kindOf(attributes: JsonObject): Span["kind"] {
  const operation =
    textIn(
      attributes["gen_ai.operation.name"],
      attributes["openinference.span.kind"],
      attributes["traceloop.span.kind"],
      attributes["llm.request.type"],
    ) ?? "";
  if (/^(execute_)?tool$/i.test(operation) || attributes["gen_ai.tool.name"]) return "tool";
  if (operation === "invoke_agent") return "agent";
  if (/^(chat|(text_)?completion|generate_content|LLM)$/.test(operation)) return "model";
  return !operation &&
    Object.keys(attributes).some((key) => /^gen_ai\.(request\.model|(in|out)put\.messages|prompt)/.test(key))
    ? "model"
    : "other";
}

/** By OpenTelemetry's GenAI conventions, or else those of Google's ADK, OpenInference or OpenLLMetry. */
function contentOf(attributes: JsonObject) {
  const first = (...keys: string[]) =>
    keys.map((key) => attributes[key]).find((value) => value !== undefined);
  const kind = kindOf(attributes);
  const conversation = textIn(first("gen_ai.conversation.id", "session.id"));
  if (kind === "tool") {
    return {
      kind,
      conversation,
      tool: {
        id: first("gen_ai.tool.call.id"),
        name: first("gen_ai.tool.name", "tool.name", "traceloop.entity.name"),
      },
      input: first("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value"),
      output: first("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value"),
    };
  }
  const side = (conventional: string, older: string, ...others: string[]) =>
    first(conventional) ??
    (kind === "model" ? (numbered(attributes, `${older}.`) ?? first(older, ...others)) : undefined);
  return {
    kind,
    conversation,
    input: side("gen_ai.input.messages", "gen_ai.prompt", "gcp.vertex.agent.llm_request", "input.value"),
    output: side(
      "gen_ai.output.messages",
      "gen_ai.completion",
      "gcp.vertex.agent.llm_response",
      "output.value",
    ),
  };
}

const objectsAt = (object: JsonObject, key: string) => listIn(object[key]).map(objectIn);

function otlpSpan(span: JsonObject): Span {
  const inEvents = objectsAt(span, "events").flatMap((event) => listIn(event.attributes));
  const attributes = attributesIn([...inEvents, ...listIn(span.attributes)]);
  return {
    trace: String(span.traceId),
    id: String(span.spanId),
    parent: textIn(span.parentSpanId),
    start: Number(span.startTimeUnixNano ?? 0),
    failed: /^2$|ERROR/.test(String(objectIn(span.status).code)) || "error.type" in attributes,
    ...contentOf(attributes),
  };
}

function jaegerSpan(span: JsonObject, trace: unknown, index: number): Span {
  const inLogs = objectsAt(span, "logs").flatMap((log) => listIn(log.fields));
  const attributes = attributesIn([...inLogs, ...listIn(span.tags)]);
  return {
    trace: String(trace),
    id: String(span.spanID ?? index),
    parent: textIn(objectsAt(span, "references")[0]?.spanID, span.parentSpanID),
    start: Number(span.startTime ?? 0),
    failed:
      String(attributes.error) === "true" ||
      attributes["otel.status_code"] === "ERROR" ||
      "error.type" in attributes,
    ...contentOf(attributes),
  };
}

const observationKinds = new Map<unknown, Span["kind"]>([
  ["GENERATION", "model"],
  ["TOOL", "tool"],
]);

function observationSpan(observation: JsonObject, trace: string, index: number): Span {
  // What an inner agent or a plain span gives back is not said to the user.
  const isOutermostAgent = observation.type === "AGENT" && !observation.parentObservationId;
  const kind = isOutermostAgent ? "agent" : (observationKinds.get(observation.type) ?? "other");
  const { tool } = contentOf(objectIn(objectIn(decoded(observation.metadata)).attributes));
  return {
    trace,
    id: String(observation.id ?? index),
    parent: textIn(observation.parentObservationId) ?? "trace",
    start: Date.parse(String(observation.startTime)) || 0,
    conversation: textIn(observation.sessionId),
    kind: tool ? "tool" : kind,
    tool: { id: tool?.id, name: tool?.name ?? observation.name },
    failed: observation.level === "ERROR",
    ...((tool || kind !== "other") && {
      input: observation.input ?? undefined,
      output: observation.output ?? undefined,
    }),
  };
}

function langfuseSpans(record: JsonObject): Span[] {
  const own = isObject(record.trace) ? record.trace : record;
  const trace = String(own.id);
  const observations = listIn(record.observations ?? own.observations);
  const whole: Span = {
    trace,
    id: "trace",
    start: Date.parse(String(own.timestamp)) || 0,
    conversation: textIn(own.sessionId),
    kind: "agent",
    input: own.input ?? undefined,
    output: own.output ?? undefined,
    failed: observations
      .map(objectIn)
      .some((one) => one.level === "ERROR" && !one.parentObservationId && one.type !== "TOOL"),
    isSummary: !observations.every(isObject),
  };
  return [whole, ...observations.filter(isObject).map((one, index) => observationSpan(one, trace, index))];
}

/** The spans in a value, if it is an export of traces. */
export function spansIn(record: JsonObject): Span[] | undefined {
  if ("messages" in record) return undefined;
  if (record.resourceSpans || record.batches) {
    return objectsAt(record, record.batches ? "batches" : "resourceSpans")
      .flatMap((resource) =>
        objectsAt(resource, resource.scopeSpans ? "scopeSpans" : "instrumentationLibrarySpans"),
      )
      .flatMap((scope) => objectsAt(scope, "spans").map(otlpSpan));
  }
  if (record.traceID && record.spans)
    return objectsAt(record, "spans").map((span, index) => jaegerSpan(span, record.traceID, index));
  if (Array.isArray(record.observations ?? objectIn(record.trace).observations)) return langfuseSpans(record);
  if (record.traceId && record.startTime && record.type)
    return [observationSpan(record, String(record.traceId), 0)];
  return undefined;
}
