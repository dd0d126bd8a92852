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

function* linesOf({ text, arrivals = [], latencyMs }: Reply) {
  let bytes = 0;
  let next = 0;
  for (const line of text.split("\n")) {
    bytes += Buffer.byteLength(line) + 1;
    while ((arrivals[next]?.bytes ?? bytes) < bytes) next += 1;
    yield { line, ms: arrivals[next]?.ms ?? latencyMs };
  }
}

export function serverSentEvents(reply: Reply): TimedEvent[] | FailedAttempt {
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
