import { isObject, type JsonObject } from "#core/data/json";

// What the keys and labels of other people's JSON mean. They go by the words of a name, whoever chose it.

/** `toolCalls`, `TOOL_CALLS` and `tool-calls` all become `tool_calls`. */
export function snakeCase(name: string): string {
  if (/^[a-z_]*$/.test(name)) return name;
  return name
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, "_")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "_");
}

const anyWord = (words: string) => new RegExp(`(?:^|_)(?:${words})(?:_|$)`);
const lastWord = (words: string) => new RegExp(`(?:^|_)(?:${words})$`);

/** Each is tested on a name in snake case. */
export const names = {
  speech: lastWord(
    "texts?|contents?|messages?|msg|parts?|repl(y|ies)|answers?|responses?|outputs?|completion|delta|chunk|" +
      "speech|say|utterances?|transcript|refusal|ssml|html|markdown|caption",
  ),
  call: anyWord("tools?|functions?|function_?calls?|toolcalls?|mcp_call|input_json|^calls"),
  /** Beside a word for a call, these make it a setting or a measure. */
  notCall: anyWord("choice|config|definitions?|schemas?|^available|enabled|allowed|expected|mode|metrics"),
  error: lastWord(
    "(err|errors?|exception|failure)(_?(message|msg|text|code|details?|type|description|reason))?|" +
      "traceback|^stack|stack_?trace",
  ),
  status: /^(status|state|outcome|detail|code|status_code|(finish|stop|done)_reason)$/,
  failure: anyWord(
    "error(ed)?|exception|fail(ed|ure)?|abort(ed)?|timeout|timed_out|content_filter|malformed",
  ),
  /** A status inside these is the reply's own. Anywhere else it may be an order's or a payment's. */
  envelope:
    /^(result|response|data|output|body|payload|task|status|choices|candidates|delta|meta(data)?|messages?)$/,
  /** What the agent was given or looked up. Nothing in it is the agent's doing. */
  given: anyWord(
    "sources?|citations?|references?|documents?|docs|annotations?|retriev[a-z]*|rag|usage|logprobs|request|inputs?|" +
      "query|prompt|instructions?|variables|expected|schemas?|definitions?|config|headers|^user$",
  ),
  /** What the agent notes for itself or for its front end. It may hold calls and errors, but is not said. */
  aside: anyWord(
    "reasoning|thinking|thoughts?|status|progress|debug|traces?|logs?|meta|metadata|ping|heartbeat|warnings?|" +
      "suggest[a-z]*|quick_replies|buttons?|original|analysis|feedback|contexts?|state|memory|intents?|tags",
  ),
  /** Attributes that a user may be shown. */
  caption: lastWord("title|label|description|agent"),
  /** A value that describes the reply, or a call. */
  attribute: lastWord(
    "ids?|index|name|title|label|type|kind|event|object|role|model|provider|agent|version|ur[il]|language|locale|" +
      "time|timestamp|date|at|created|updated|ms|secs|seconds|duration|latency|reason|description|topic|category|" +
      "signature|status|state",
  ),
};

/** What an object says that it is, as written. */
export function labelsOf({ type, event, kind }: JsonObject): string[] {
  return [type, event, kind].filter((label) => typeof label === "string");
}

export function namesCall(name: string): boolean {
  return names.call.test(name) && !names.notCall.test(name);
}

/** A part of a message that holds a model's reasoning. */
export function isReasoning(part: unknown): boolean {
  if (!isObject(part)) return false;
  return part.thought === true || labelsOf(part).some((label) => /reasoning|thinking/i.test(label));
}
