import type { ToolCall, Turn } from "../conversation";
import { isObject, type JsonObject } from "../json";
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
}

interface Place {
  /** Dotted, and empty for the whole source. */
  path: string;
  event?: string;
}

export type Unread = Place &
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
  readonly #texts = new Map<string, Place & { isNamed: boolean; pieces: string[] }>();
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
    return [...this.#texts.values()].flatMap(({ path, event, isNamed, pieces }): Unread[] => {
      const whole = event !== undefined && new Set(pieces).size > 1 ? [pieces.join("")] : pieces;
      if (!whole.some((text) => (isNamed ? !isAcknowledgement(text) : isSentence(text)))) return [];
      const fresh = pieces.map(lettersOf).filter((piece) => !earlier.has(piece));
      const repeats = heard.includes(fresh.join("")) || fresh.every((piece) => isPartOf(heard, piece));
      return repeats ? [] : [{ kind: "speech", path, event }];
    });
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
    } else if (names.error.test(name) ? isError(value) : scope.inEnvelope && isFailure(name, value)) {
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
    const isNamed = names.speech.test(name) || (event !== undefined && name === "token");
    if (!maySpeak || (!isNamed && exact !== "" && names.attribute.test(name))) return;
    const path = withStars(exact);
    const key = `${event} ${path}`;
    const found = this.#texts.get(key) ?? { path, event, isNamed, pieces: [] };
    found.pieces.push(text);
    this.#texts.set(key, found);
  }
}

/** `tools` alone may be the list of those on offer. Beside a recording it is, unless its items have arguments. */
function holdsCalls(name: string, value: unknown, { hasNotes }: Known): boolean {
  if (typeof value === "string") return /(tools?|function|calls?|used?|called|invoked)$/.test(name);
  if (!/^(tools|functions)$/.test(name) || !Array.isArray(value)) return true;
  const isOffered = (tool: unknown) =>
    isDefinition(tool) || (hasNotes && signsIn(tool).every((sign) => !sign.arguments));
  return !value.every(isOffered);
}

function isAcknowledgement(text: string): boolean {
  return (
    /^\W*(ok|0|none|null|no[ _]error|done|completed?|success(ful)?)?\W*$/i.test(text) &&
    !/[^\0-\x7f]/.test(text)
  );
}

function isError(value: unknown): boolean {
  if (typeof value === "string") return !isAcknowledgement(value);
  return typeof value === "object" && value !== null ? Object.values(value).some(isError) : Boolean(value);
}

/** Whether a tool's result, or a call that holds its result, says that the tool failed. */
export function reportsFailure(result: JsonObject): boolean {
  return Object.entries(result).some(([key, value]) => {
    const name = snakeCase(key);
    return names.error.test(name) ? isError(value) : isFailure(name, value);
  });
}

function isFailure(name: string, value: unknown): boolean {
  if (name === "success" || name === "ok") return value === false;
  if (!names.status.test(name)) return false;
  if (typeof value === "number") return value >= 400 && value < 600;
  return typeof value === "string" && names.failure.test(snakeCase(value));
}

/** Three words, two and a full stop, or a run of a script that is written without spaces. */
function isSentence(text: string): boolean {
  const words = text.slice(0, 400).match(/(?<=^|\s)\p{P}*\p{L}/gu)?.length ?? 0;
  if (words > 2 || (words === 2 && /[.!?]\s*$/.test(text))) return true;
  return /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{5}/u.test(text);
}

function lettersOf(text: string): string {
  return text.replace(/[\s\p{P}]+/gu, "");
}

/** A few letters are in any text, so a short piece must be its start, as in a stream of growing drafts. */
function isPartOf(whole: string, piece: string): boolean {
  return piece.length < 12 ? whole.startsWith(piece) : whole.includes(piece);
}
