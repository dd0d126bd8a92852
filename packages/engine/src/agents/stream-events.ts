import { createParser } from "eventsource-parser";
import { isObject, type JsonObject, MAX_NESTING, nestsDeeperThan, parseJson } from "#core/data/json";
import type { Reply } from "../calls/exchange";
import { FailedAttempt } from "../fault";

export interface TimedEvent {
  /** Its name in the stream, if it has one. */
  event?: string;
  data: string;
  /** When it had come whole, from the start of the request. */
  ms: number;
}

export type JsonEvent = TimedEvent & { body: JsonObject };

export const DONE = "[DONE]";

type Stream = Pick<Reply, "text" | "arrivals">;

function* linesOf({ text, arrivals = [] }: Stream) {
  let bytes = 0;
  let next = 0;
  for (const line of text.split("\n")) {
    bytes += Buffer.byteLength(line) + 1;
    while (next < arrivals.length - 1 && (arrivals[next]?.bytes ?? 0) < bytes) next += 1;
    yield { line, ms: arrivals[next]?.ms ?? 0 };
  }
}

export function serverSentEvents(reply: Stream): TimedEvent[] | FailedAttempt {
  const events: TimedEvent[] = [];
  const strays: string[] = [];
  let now = 0;
  const parser = createParser({
    onEvent: ({ event, data }) => events.push({ event, data, ms: now }),
    onError: ({ type, line = "" }) => type === "unknown-field" && line.trim() && strays.push(line),
  });
  for (const { line, ms } of linesOf(reply)) {
    now = ms;
    // An event without data is dropped, though it be an error.
    parser.feed(`${line.replace(/^event:.{0,80}error.*/gim, "$&\ndata:")}\n`);
  }
  // Many servers leave out the blank line after their last event.
  parser.feed("\n");
  if (strays.length === 0) return events;
  const remedy = 'Start each line of an event with "data:".';
  return new FailedAttempt(
    "unusable",
    `its stream has a line that belongs to no event: ${strays[0]}`,
    remedy,
  );
}

/** Whether a reply is NDJSON, by its type or by its first line. */
export function isJsonLines({ headers, text }: Reply): boolean {
  const [first = "", second = ""] = text.trimStart().split("\n", 2);
  if (/ndjson|jsonl/i.test(String(headers["content-type"]))) return parseJson(first) !== undefined;
  return second.startsWith("{") && isObject(parseJson(first));
}

/** Each line of NDJSON is an event with no name. */
export function jsonLines(reply: Stream): TimedEvent[] | FailedAttempt {
  const events = [...linesOf(reply)].flatMap(({ line, ms }) =>
    line.trim() ? { data: line.trim(), ms } : [],
  );
  const broken = events.find(({ data }) => data !== DONE && parseJson(data) === undefined);
  if (!broken) return events;
  return broken === events.at(-1) && broken.data.startsWith("{")
    ? new FailedAttempt("dropped", "its stream ended in the middle of an event")
    : new FailedAttempt("unusable", `a line of its stream is not valid JSON: ${broken.data}`);
}

/** For a protocol whose server-sent events are all JSON objects. `[DONE]` is left out. */
export function jsonEvents(reply: Reply): JsonEvent[] | FailedAttempt {
  const events = serverSentEvents(reply);
  if (events instanceof FailedAttempt) {
    const remedy = "Check the agent's url and protocol.";
    return new FailedAttempt("unusable", `it is not a stream of events: ${reply.text}`, remedy);
  }
  const parsed = [];
  for (const event of events) {
    if (event.data === DONE) continue;
    const body = parseJson(event.data);
    if (body === undefined && event === events.at(-1) && event.data.startsWith("{"))
      return new FailedAttempt("dropped", "its stream ended in the middle of an event");
    if (!isObject(body))
      return new FailedAttempt("unusable", `an event of its stream is not a JSON object: ${event.data}`);
    if (nestsDeeperThan(body, MAX_NESTING))
      return new FailedAttempt("unusable", `it is nested more than ${MAX_NESTING} deep`);
    parsed.push({ ...event, body });
  }
  return parsed;
}
