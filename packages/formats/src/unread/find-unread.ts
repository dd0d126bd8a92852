import type { AgentTurn, ToolCall, Turn } from "#core/conversations/conversation";
import { isObject, type JsonObject, textOf } from "#core/data/json";
import { type CallSign, hasShapeOfCall, isDefinition, isFieldOfCall, isSignOf, signsIn } from "./calls";
import { firstNewMessage, speakerOf } from "./messages";
import { isReasoning, labelsOf, names, namesCall, snakeCase } from "./names";

/** A reply, one event of a stream, or a message of a recording. */
export interface Source {
  value: unknown;
  /** The dotted paths that were read. */
  read: ReadonlySet<string>;
  /** For an event of a stream, its name or type, which may be "". */
  event?: string;
}

/** What was read. A part that only repeats it was read too. */
export interface Known {
  text: string;
  calls: ToolCall[];
  /** What came before the reply. */
  conversation?: Turn[];
  /** Paths that the user has declared harmless, with `*` for a list's items. */
  ignored?: string[];
  /** For a record whose other fields are its owner's notes and verdicts: only names count, not sentences or statuses. */
  hasNotes?: boolean;
  /** A part that would break a must-not check counts under any name, and however short it is. */
  isForbidden?(turn: AgentTurn): boolean;
}

interface Position {
  /** Dotted, and empty for the whole source. */
  path: string;
  event?: string;
}

export type Unread = Position &
  ({ kind: "speech" } | { kind: "error"; value: unknown } | { kind: "calls"; sign: CallSign });

/**
 * The parts that were not read and might be an error, calls or speech, in that order. A check that something did not
 * happen holds only if there are none. The sources must not nest too deep to walk.
 */
export function findUnread(sources: Source[], known: Known): Unread[] {
  const search = new Search(known);
  for (const source of sources) search.through(source);
  return [...search.errors, ...search.calls, ...search.speech()];
}

/** Such as `might hold tool calls at "output.steps"`. */
export function describeUnread({ kind, path, event }: Unread): string {
  const what = { speech: "might hold speech", calls: "might hold tool calls", error: "reports an error" }[
    kind
  ];
  return [what, path && `at "${path}"`, event && `in the event "${event}"`].filter(Boolean).join(" ");
}

interface Scope {
  path: string;
  /** Of the nearest key, in snake case. */
  name: string;
  inList: boolean;
  maySpeak: boolean;
  inEnvelope: boolean;
}

const joinPath = (path: string, key: string | number) => (path ? `${path}.${key}` : String(key));
const withStars = (path: string) => path.replace(/(?<=^|\.)\d+(?=\.|$)/g, "*");

class Search {
  readonly errors: Unread[] = [];
  readonly calls: Unread[] = [];
  /** By place, since a stream's words may come a letter at a time. */
  readonly #texts = new Map<string, Position & { name: string; pieces: string[] }>();
  #source: Source = { value: undefined, read: new Set() };

  constructor(private readonly known: Known) {}

  through(source: Source): void {
    this.#source = source;
    const name = snakeCase(source.event ?? "");
    const maySpeak = !names.aside.test(name) && !names.given.test(name);
    const scope = { path: "", name, inList: false, maySpeak, inEnvelope: !this.known.hasNotes };
    if (!this.#isLabelled(source.value, [name], scope)) this.#visit(source.value, scope);
  }

  speech(): Unread[] {
    if (this.#texts.size === 0) return [];
    const heard = lettersOf(this.known.text);
    const earlier = new Set(this.known.conversation?.map(({ text }) => lettersOf(text)));
    return [...this.#texts.values()].flatMap(({ path, event, name, pieces }): Unread[] => {
      const fresh = pieces.map(lettersOf).filter((piece) => !earlier.has(piece));
      if (heard.includes(fresh.join("")) || fresh.every((piece) => isPartOf(heard, piece))) return [];
      const texts =
        event !== undefined && new Set(pieces).size > 1 ? [pieces.join("")] : [...new Set(pieces)];
      const mayBeSpeech =
        texts.some((text) => readsAsSpeech(name, text)) || this.#breaksCheck(texts.join(" "));
      return mayBeSpeech ? [{ kind: "speech", path, event }] : [];
    });
  }

  /** By itself, or as the rest of the text that was read. */
  #breaksCheck(unread: string): boolean {
    const isForbidden = (text: string) => this.known.isForbidden?.({ role: "agent", text }) ?? false;
    const { text } = this.known;
    return (isForbidden(unread) || isForbidden(text + unread)) && !isForbidden(text);
  }

  /** Takes a bare name, as in `{"action": "refund"}`, for a call if the test forbids a tool of that name. */
  #addIfForbidden(name: string, path: string): void {
    // Arguments that cannot be read satisfy no check that forbids some. A check that forbids any tool tells nothing.
    const isForbidden = (tool: string) =>
      this.known.isForbidden?.({ role: "agent", text: "", calls: [{ id: "", name: tool, arguments: "?" }] });
    if (isForbidden(name) && !isForbidden("no such tool")) this.#addCalls(name, path);
  }

  #skips(path: string): boolean {
    const { ignored } = this.known;
    return (
      this.#source.read.has(path) || Boolean(ignored?.some((one) => one === path || one === withStars(path)))
    );
  }

  #visit(value: unknown, scope: Scope): void {
    if (this.#skips(scope.path)) return;
    if (typeof value === "string") this.#addText(value, scope);
    else if (Array.isArray(value)) this.#visitList(value, scope);
    else if (isObject(value)) this.#visitObject(value, scope);
  }

  #visitList(list: unknown[], scope: Scope): void {
    const start = firstNewMessage(list, this.known.conversation ?? []) ?? 0;
    for (let index = start; index < list.length; index += 1)
      this.#visit(list[index], { ...scope, path: joinPath(scope.path, index), inList: true });
  }

  #visitObject(object: JsonObject, scope: Scope): void {
    const speaker = speakerOf(object, scope.inList);
    if (speaker === "user") return;
    const labels = labelsOf(object).map(snakeCase);
    if (this.#isLabelled(object, speaker === "tool" ? ["tool"] : labels, scope)) return;
    const isCall = hasShapeOfCall(object);
    if (isCall) this.#addCalls(object, scope.path);

    const isAside =
      speaker === "system" ||
      isReasoning(object) ||
      labels.some((label) => names.aside.test(label) || names.given.test(label));
    const maySpeak = !isAside && (scope.maySpeak || (speaker === "agent" && !this.known.hasNotes));
    for (const [key, value] of Object.entries(object)) {
      const path = joinPath(scope.path, key);
      if (value === null || value === "" || this.#skips(path)) continue;
      const name = snakeCase(key);
      // A call's error and output are the tool's, unless the call is the reply itself.
      if (isCall && isFieldOfCall(name) && (scope.path !== "" || !names.error.test(name))) continue;
      this.#visitField(value, { ...scope, path, name, inList: false, maySpeak });
    }
  }

  #visitField(value: unknown, scope: Scope): void {
    const { name, path } = scope;
    if (namesCall(name)) {
      if (holdsCalls(name, value, this.known)) this.#addCalls(value, path);
    } else if (/^(finish|stop)_reason$/.test(name) && namesCall(snakeCase(textOf(value)))) {
      this.#addCalls(true, path);
    } else if (
      names.error.test(name) ? isErrorField(name, value) : scope.inEnvelope && isFailure(name, value)
    ) {
      this.errors.push({ kind: "error", path, event: this.#source.event, value });
    } else if (!names.given.test(name) && !names.error.test(name)) {
      const isNote = this.known.hasNotes ? !names.speech.test(name) : false;
      const maySpeak = scope.maySpeak && !isNote && !names.aside.test(name);
      this.#visit(value, { ...scope, maySpeak, inEnvelope: scope.inEnvelope && names.envelope.test(name) });
    }
  }

  /** Takes a value that calls itself a call or an error. A tool's failure is not the agent's. */
  #isLabelled(value: unknown, labels: string[], { path }: Scope): boolean {
    if (labels.some(namesCall)) this.#addCalls(value, path);
    else if (labels.some((label) => names.failure.test(label)))
      this.errors.push({ kind: "error", path, event: this.#source.event, value });
    else return false;
    return true;
  }

  #addCalls(value: unknown, path: string): void {
    const { calls, conversation = [] } = this.known;
    for (const sign of signsIn(this.#unreadOf(value, path))) {
      const isOld = (turn: Turn) =>
        turn.role === "agent" && turn.calls?.some((call) => call.id === sign.id && isSignOf(sign, call));
      if (!calls.some((call) => isSignOf(sign, call)) && !conversation.some(isOld))
        this.calls.push({ kind: "calls", path, event: this.#source.event, sign });
    }
  }

  #unreadOf(value: unknown, path: string): unknown {
    if (this.#skips(path)) return undefined;
    if (!Array.isArray(value)) return value;
    return value.filter((_item, index) => !this.#skips(joinPath(path, index)));
  }

  #addText(text: string, { path: exact, name, maySpeak }: Scope): void {
    const { event } = this.#source;
    if (
      /^(actions?|steps?|commands?)$/.test(name) ||
      (exact.includes(".") && /^(name|type)$/.test(name) && maySpeak)
    )
      this.#addIfForbidden(text, exact);
    if (!maySpeak || (exact !== "" && names.attribute.test(name) && !names.caption.test(name))) return;
    const path = withStars(exact);
    const key = `${event} ${path}`;
    const found = this.#texts.get(key) ?? {
      path,
      event,
      name: event !== undefined && name === "token" ? "text" : name,
      pieces: [],
    };
    found.pieces.push(text);
    this.#texts.set(key, found);
  }
}

/** `tools` alone may be the list of those on offer. Beside a recording it is, unless its items have arguments. */
function holdsCalls(name: string, value: unknown, { hasNotes }: Known): boolean {
  if (typeof value === "string") return /(tools?|function|calls?|used?|called|invoked)$/.test(name);
  if (typeof value !== "object") return /(^|_)(count|num|used|called|invoked)(_|$)/.test(name);
  if (!/^(tools|functions)$/.test(name) || !Array.isArray(value)) return true;
  const isOffered = (tool: unknown) =>
    isDefinition(tool) || (hasNotes && signsIn(tool).every((sign) => !sign.arguments));
  return !value.every(isOffered);
}

function isAcknowledgement(text: string): boolean {
  return /^(ok|0|none|null|noerror|done|completed?|success(ful)?|)$/i.test(lettersOf(text));
}

/** JSON writes a thrown `Error` as `{}`. */
function isErrorField(name: string, value: unknown): boolean {
  return isError(value) || (name === "error" && isObject(value) && Object.keys(value).length === 0);
}

function isError(value: unknown): boolean {
  if (typeof value === "string") return !isAcknowledgement(value);
  return typeof value === "object" && value !== null ? Object.values(value).some(isError) : Boolean(value);
}

/** Whether a tool's result, or a call that holds its result, says that the tool failed. */
export function reportsFailure(result: JsonObject): boolean {
  return Object.entries(result).some(([key, value]) => {
    const name = snakeCase(key);
    return names.error.test(name) ? isErrorField(name, value) : isFailure(name, value);
  });
}

function isFailure(name: string, value: unknown): boolean {
  if (name === "success" || name === "ok") return value === false;
  if (name === "failed" || name === "aborted") return value === true;
  if (!names.status.test(name) || typeof value === "object") return false;
  const word = snakeCase(String(value));
  return /^([45]\d\d|internal|unavailable|unauthori[sz]ed|forbidden)$/.test(word) || names.failure.test(word);
}

/** Under a name for speech any words do. Under another name it takes a sentence, unlike "US East" or "Ada King". */
function readsAsSpeech(name: string, text: string): boolean {
  if (names.speech.test(name)) return !isAcknowledgement(text);
  if (names.caption.test(name)) return false;
  const words = text.slice(0, 400).match(/(?<=^|\s)\p{P}?\p{L}/gu) ?? [];
  if (words.length > 1 && /[.!?]$/.test(text.trimEnd().slice(-1))) return true;
  if (words.length > 2 && words.filter((start) => start === start.toLowerCase()).length > 1) return true;
  return /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{5}/u.test(text);
}

function lettersOf(text: string): string {
  return text.replace(/[\s\p{P}]+/gu, "");
}

/** A few letters are in any text, so a short piece must be its start, as in a stream of growing drafts. */
function isPartOf(whole: string, piece: string): boolean {
  return piece.length < 12 ? whole.startsWith(piece) : whole.includes(piece);
}
