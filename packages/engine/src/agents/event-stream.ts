import { createParser, type EventSourceMessage } from "eventsource-parser";
import { groupBy } from "#core/data/group-by";
import { isObject, MAX_NESTING, nestsDeeperThan, parseJson, valueAt } from "#core/data/json";
import { labelsOf, names, namesCall, snakeCase } from "#formats/unread/names";
import { FailedAttempt } from "../fault";
import { joinFragments } from "./own-calls";
import { type Flaw, partsOf, type Reading, type ReplyParts, tooDeep } from "./own-reply";
import { isBrokenJson } from "./plain-reply";

interface StreamEvent {
  body: unknown;
  /** Its name in the stream, and what its data calls itself. */
  labels: string[];
  /** The most telling of those. */
  kind: string;
}

const DONE = "[DONE]";

function parseEvents(stream: string): StreamEvent[] | FailedAttempt {
  const events: EventSourceMessage[] = [];
  const strays: string[] = [];
  const parser = createParser({
    onEvent: (event) => events.push(event),
    onError: ({ type, line = "" }) => type === "unknown-field" && line.trim() && strays.push(line),
  });
  // An event without data is dropped, though it be an error. Many servers leave out the blank line after their last.
  parser.feed(`${stream.replace(/^event:.{0,80}error.*/gim, "$&\ndata:")}\n\n`);
  if (strays.length > 0) {
    const remedy = 'Start each line of an event with "data:".';
    return new FailedAttempt(
      "unusable",
      `its stream has a line that belongs to no event: ${strays[0]}`,
      remedy,
    );
  }

  const parsed = events.map((event) => ({ ...event, json: parseJson(event.data) }));
  // Bare tokens may happen to be JSON, as `[1]` is. So events of one name are JSON only if all of them are.
  const bare = parsed.filter(
    ({ data, json }) => data !== DONE && (json === undefined || !/^\s*["[{]/.test(data)),
  );
  const broken = bare.find(({ data }) => isBrokenJson(data));
  if (broken === parsed.at(-1) && broken)
    return new FailedAttempt("dropped", "its stream ended in the middle of an event");
  if (broken)
    return new FailedAttempt("unusable", `an event of its stream is not valid JSON: ${broken.data}`);

  const bareNames = new Set(bare.map(({ event }) => event));
  return parsed.map(({ event, data, json }) => {
    if (data === DONE) return { body: undefined, labels: ["done"], kind: "done" };
    const body = bareNames.has(event) && !isObject(json) ? data : json;
    const marked = data.startsWith("[ERROR]") && "error";
    const labels = [marked, event, ...(isObject(body) ? labelsOf(body) : [])].filter(
      (one) => typeof one === "string",
    );
    return { body, labels, kind: labels.find((label) => label !== "message") ?? labels[0] ?? "" };
  });
}

/** A stream that marks its start marks its end too, so one that lacks the end was cut between two events. */
function lacksEnd(events: StreamEvent[], lastText: number): boolean {
  const marks = (pattern: RegExp) => (event: StreamEvent) =>
    event.labels.some((label) => pattern.test(snakeCase(label)) && !namesCall(snakeCase(label)));
  const finishReason = ({ body }: StreamEvent) => valueAt(body, "choices.0.finish_reason");
  const opens = marks(/^(run_|message_|text_|text_message_|response_)?(start|started|created)$/);
  const closes = marks(/(^|_)(end|ended|stop|done|final|finish|finished|complete|completed|close)(_|$)/);
  const hasOpened = events.some((event) => opens(event) || finishReason(event) === null);
  return (
    hasOpened &&
    !events
      .slice(lastText)
      .some((event) => closes(event) || finishReason(event) || valueAt(event.body, "done"))
  );
}

function mayHoldText({ body, labels, kind }: StreamEvent, wanted: string | undefined): boolean {
  if (wanted) return labels.includes(wanted);
  return isObject(body) || kind === "" || kind === "message";
}

/** Two messages may be streamed at once, each under its own id. */
function messageIdOf({ body }: StreamEvent): unknown {
  return isObject(body)
    ? (body.messageId ?? body.message_id ?? valueAt(body, "choices.0.index") ?? body.id)
    : undefined;
}

/** Gathers a reply that came as server-sent events. The paths apply to each event's data. */
export function partsOfStream(stream: string, reading: Reading): ReplyParts | Flaw | FailedAttempt {
  const { event: wanted, ignore = [] } = reading.paths;
  const parsed = parseEvents(stream);
  if (parsed instanceof FailedAttempt) return parsed;
  const events = parsed.filter(({ labels }) => !labels.some((label) => ignore.includes(label)));
  if (events.some(({ body }) => nestsDeeperThan(body, MAX_NESTING))) return tooDeep;

  const all = events.map((event) => ({
    event,
    ...partsOf(event.body, reading, { holdsText: mayHoldText(event, wanted) }),
  }));
  // Each event that repeats the conversation takes the place of the one before.
  const lastSnapshot = all.findLast(({ isSnapshot }) => isSnapshot);
  const counts = (piece: (typeof all)[number]) => !piece.isSnapshot || piece === lastSnapshot;
  const pieces = all.filter(counts);
  const spoken = pieces.filter(({ text }) => text !== undefined);
  const kinds = [...new Set(spoken.flatMap(({ text, event }) => (text ? event.kind || "message" : [])))];
  const isNoReply = (kind: string) => names.aside.test(kind) || namesCall(kind);
  const reportsError = kinds.some((kind) => names.failure.test(snakeCase(kind)));
  if (!wanted && !reportsError && (kinds.length > 1 || kinds.map(snakeCase).some(isNoReply))) {
    const remedy = "Name the kind that holds the reply in response.event.";
    return new FailedAttempt("unusable", `its text is in events of these kinds: ${kinds.join(", ")}`, remedy);
  }

  const messages = groupBy(spoken, ({ event }) => messageIdOf(event));
  return {
    text:
      spoken.length > 0
        ? [...messages.values()].flatMap((own) => own.map(({ text }) => text)).join("")
        : undefined,
    calls: joinFragments(pieces.flatMap(({ calls }) => calls)),
    conversationId: all.findLast((piece) => piece.conversationId)?.conversationId,
    endsConversation: all.some((piece) => piece.endsConversation),
    isCutOff: lacksEnd(
      events,
      Math.max(
        0,
        all.findLastIndex(({ text, calls }) => text || calls.length > 0),
      ),
    ),
    sources: all.flatMap((piece) =>
      piece.sources.map(({ value, read }) => ({
        value,
        read: counts(piece) ? read : new Set<string>(),
        event: piece.event.kind,
      })),
    ),
  };
}
