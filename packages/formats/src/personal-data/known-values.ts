import { inCaseOf } from "./dates";
import type { Field } from "./fields";
import { emptyWords, type Label, plain, streetWords, wordlikeNames } from "./labels";
import { digitsOf, findShapes, type Sighting } from "./shapes";
import type { StandIns } from "./stand-ins";

export type PersonalKind =
  "name" | "email" | "phone" | "address" | "birth" | "card" | "iban" | "secret" | "id" | "number";

/** One personal value, in all its spellings. */
export interface Known {
  kind: PersonalKind;
  isCity?: boolean;
}

/** A place where a known value stands, and what is to stand there. */
export interface Hit {
  start: number;
  end: number;
  known: Known;
  standIn(): string;
}

interface Token {
  start: number;
  text: string;
  plain: string;
}

/** These scripts put no space after a name, so each letter is a token. */
const unspaced = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}`;
const tokenPattern = new RegExp(String.raw`\d+|[${unspaced}]|(?:(?![${unspaced}])[\p{L}\p{M}])+`, "gu");
const isUnspaced = new RegExp(`^[${unspaced}]`, "u");

export function tokensOf(text: string): Token[] {
  return Array.from(text.matchAll(tokenPattern), (match) => ({
    start: match.index,
    text: match[0],
    plain: plain(match[0]),
  }));
}

const wordsOf = (text: string) => tokensOf(text).map((token) => token.plain);
const isNumber = (word: string) => /^\d/.test(word);
const endOf = (token: Token) => token.start + token.text.length;

/** Longer text under a label is a remark, and not the value. */
const LONGEST_PHRASE = 40;
/** A shorter value, such as the house number 12, is in every text. */
const SHORTEST_VALUE = 3;

/** A run of tokens, whatever stands between them, with a stand-in for each. */
interface Phrase {
  known: Known;
  standIns: (() => string)[];
}

interface KnownNumber {
  known: Known;
  digits: string;
  standIn(): string;
}

function inLayoutOf(original: string, characters: string, slot = /\d/g): string {
  let next = 0;
  return original.replace(slot, () => characters.charAt(next++));
}

const mailboxOf = (text: string) => text.normalize().toLowerCase().replace("%40", "@");
const compact = (iban: string) => iban.replace(/[ -]/g, "").toUpperCase();

/** The personal values of one document. It learns them from where they are labelled, and finds them everywhere. */
export class KnownValues {
  readonly #standIns: StandIns;
  /** E-mail addresses, IBANs, birth dates and IP addresses, by their plain spelling. */
  readonly #exact = new Map<string, Known>();
  /** By their last seven digits. */
  readonly #phones = new Map<string, KnownNumber[]>();
  readonly #numbers = new Map<string, KnownNumber>();
  readonly #phrases = new Map<string, Phrase>();
  /** For each word that starts a phrase, the length of the longest. */
  readonly #reach = new Map<string, number>();

  constructor(standIns: StandIns) {
    this.#standIns = standIns;
  }

  /** A phone number may be written with or without its country and area. */
  #numberFor(digits: string): KnownNumber | undefined {
    const isSame = (phone: KnownNumber) => phone.digits.endsWith(digits) || digits.endsWith(phone.digits);
    return this.#numbers.get(digits) ?? this.#phones.get(digits.slice(-7))?.find(isSame);
  }

  #addExact(key: string, kind: PersonalKind): void {
    if (!this.#exact.has(key)) this.#exact.set(key, { kind });
  }

  learnShape(sighting: Sighting): void {
    const { kind, text } = sighting;
    if (kind === "email") this.#addExact(mailboxOf(text), kind);
    if (kind === "iban") this.#addExact(compact(text), kind);
    if (kind === "ip") this.#addExact(text, "id");
    const digits = digitsOf(text);
    if (!["phone", "card", "number"].includes(kind) || this.#numberFor(digits)) return;
    if (sighting.kind === "phone") {
      const [, american] = /^1?([2-9]\d\d[2-9]\d{6})$/.exec(digits) ?? [];
      const national = sighting.national ?? american ?? digits.replace(/^0+(?=\d{7})/, "");
      const country = sighting.country ?? (american ? "1" : /^0[127]\d{9}$/.test(digits) ? "44" : undefined);
      const phone = {
        known: { kind: sighting.kind },
        digits: national,
        standIn: () => this.#standIns.phone(national, country),
      };
      this.#phones.set(national.slice(-7), [...(this.#phones.get(national.slice(-7)) ?? []), phone]);
    } else if (kind === "card") {
      const known = { kind };
      this.#numbers.set(digits, { known, digits, standIn: () => this.#standIns.card(digits) });
      this.#addPhrase(known, [digits.slice(-4)]);
    } else {
      this.#numbers.set(digits, {
        known: { kind: "number" },
        digits,
        standIn: () => this.#standIns.digits(digits),
      });
    }
  }

  /** `standInFor` gives the stand-in of a word that is no number. By default it is as many other letters. */
  #addPhrase(known: Known, words: string[], standInFor?: (word: string, index: number) => string): void {
    const [first = ""] = words;
    const key = words.join(" ");
    if (words.length === 0 || words.length > LONGEST_PHRASE || this.#phrases.has(key)) return;
    const standIns = words.map((word, index) => () => {
      if (isNumber(word)) return this.#standIns.digits(word);
      return standInFor?.(word, index) ?? this.#standIns.letters(word);
    });
    this.#phrases.set(key, { known, standIns });
    this.#reach.set(first, Math.max(words.length, this.#reach.get(first) ?? 0));
  }

  #learnName(words: string[], isFamily: boolean): void {
    if (words.length > 6 || words.some(isNumber)) return;
    if (words.every((word) => isUnspaced.test(word))) {
      const standIn = () => this.#standIns.word(isFamily ? "family" : "given", words.join(""));
      this.#addPhrase({ kind: "name" }, words, (_word, index) => (index === 0 ? standIn() : ""));
      return;
    }
    const names = words.filter((word) => word.length > 1 && !emptyWords.has(word));
    for (const [index, name] of names.entries()) {
      const kind = isFamily || index > 0 ? "family" : "given";
      this.#addPhrase({ kind: "name" }, [name], () => this.#standIns.word(kind, name));
    }
  }

  /** A user's id or an e-mail address is often made of a name, as olivia_gonzalez_2305 is. */
  learnNameIn(id: string): void {
    const words = /^\p{L}{2,}[._]\p{L}{2,}[._]?\d*$/u.test(id) ? wordsOf(id).slice(0, 2) : [];
    if (!words.some((word) => emptyWords.has(word))) this.#learnName(words, false);
  }

  #learnCode(kind: PersonalKind, value: string): void {
    const words = wordsOf(value);
    if (words.join("").length < SHORTEST_VALUE || words.every((word) => emptyWords.has(word))) return;
    if (kind === "id") this.learnNameIn(value);
    // A prefix such as CUS says what kind of id it is.
    const isPrefix = (word: string, index: number) =>
      kind === "id" &&
      index === 0 &&
      (emptyWords.has(word) || (word.length <= 3 && /^\p{L}+[-_]\d+$/u.test(value)));
    this.#addPhrase({ kind }, words, (word, index) => {
      const name = this.#phrases.get(word);
      if (name?.known.kind === "name") return name.standIns[0]?.() ?? "";
      return isPrefix(word, index) ? word : this.#standIns.letters(word);
    });
  }

  #learnCity(words: string[]): void {
    if (words.join("").length <= SHORTEST_VALUE || words.some(isNumber)) return;
    const standIn = () => this.#standIns.word("city", words.join(" "));
    this.#addPhrase({ kind: "address", isCity: true }, words, (_word, index) =>
      index === 0 ? standIn() : "",
    );
  }

  #learnStreet(words: string[]): void {
    if (words.join("").length < SHORTEST_VALUE || words.every((word) => emptyWords.has(word))) return;
    const known: Known = { kind: "address" };
    const standInFor = (word: string) => {
      if (streetWords.has(word) || word.length <= 2) return word;
      const [ending = ""] = /(?<=...)(straße|strasse|str|weg|platz|gasse|allee|straat)$/.exec(word) ?? [];
      return this.#standIns.word("street", word.slice(0, word.length - ending.length)) + ending;
    };
    this.#addPhrase(known, words, standInFor);
    // It is also written without its number, and with "Lane" cut short or left out.
    const named = words.filter((word) => !isNumber(word));
    const own = named.filter((word) => !streetWords.has(word) && word.length > 2);
    if (own.length === 0) return;
    if (named.length > 1 || own.join("").length >= 9) this.#addPhrase(known, named, standInFor);
    if (words.length > 2 && isNumber(words[0] ?? "") && streetWords.has(words.at(-1) ?? ""))
      this.#addPhrase(known, words.slice(0, -1), standInFor);
  }

  /** One line of an address, or all of it. */
  #learnAddress(value: string): void {
    const [street = "", ...rest] = value.split(
      /\s*[,\n]\s*(?!\d{1,4}(?:,|$))|\s(?=(?:suite|apt|unit|flat)\b)/i,
      8,
    );
    const isAddress = /\d/.test(value) || wordsOf(street).some((word) => streetWords.has(word));
    if (isAddress || rest.length === 0) this.#learnStreet(wordsOf(street));
    if (!isAddress) return;
    let hasCity = false;
    for (const part of rest) {
      const words = wordsOf(part);
      if (streetWords.has(words[0] ?? "") || streetWords.has(words.at(-1) ?? "")) {
        this.#learnStreet(words);
        continue;
      }
      const [code] = /\b(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|\d[\d-]{3,})/.exec(part) ?? [];
      if (code) this.#learnCode("address", code);
      const city = part.replace(code ?? "", "").replace(/\b(?:[A-Z]{2,3}|in)\b/g, "");
      if (!hasCity) this.#learnCity(wordsOf(city));
      hasCity ||= wordsOf(city).length > 0;
    }
  }

  learnLabelled(label: Label, value: string, key = ""): void {
    if (label === "quantity" || value.length > 200) return;
    const shapes = findShapes(value, label);
    if (label === "birth") {
      const birth = shapes.find((shape) => shape.kind === "date");
      if (birth) this.#addExact(birth.date.key, "birth");
    }
    // What has a shape of its own is known by that, and a template is no value.
    const isShape = shapes.some(
      ({ kind, text }) => text.startsWith("{{") || (kind !== "other" && text === value.trim()),
    );
    if (isShape) return;
    if (label === "name")
      this.#learnName(wordsOf(value), /last|family|sur|apell|nach|nazw|cogn|sobre/i.test(key));
    if (label === "street") this.#learnAddress(value);
    if (label === "city") this.#learnCity(wordsOf(value));
    if (label === "postcode") this.#learnCode("address", value);
    if (label === "secret" || label === "id") this.#learnCode(label, value);
  }

  #shapeHit(sighting: Sighting): Hit[] {
    const { start, text } = sighting;
    const standIns = this.#standIns;
    const hit = (known: Known | undefined, standIn: () => string) =>
      known ? [{ start, end: start + text.length, known, standIn }] : [];
    switch (sighting.kind) {
      case "email": {
        const at = text.includes("@") ? "@" : "%40";
        return hit(
          this.#exact.get(mailboxOf(text)),
          () => `${standIns.mailbox(mailboxOf(text))}${at}example.com`,
        );
      }
      case "iban":
        return hit(this.#exact.get(compact(text)), () =>
          inLayoutOf(text, standIns.iban(compact(text)), /[a-z\d]/gi),
        );
      case "ip":
        return hit(this.#exact.get(text), () => standIns.ipAddress(text));
      case "date":
        if (this.#exact.has(sighting.date.key))
          return hit(this.#exact.get(sighting.date.key), () => standIns.birthDate(sighting.date));
    }
    const digits = digitsOf(text);
    const number = digits.length >= 7 && /^[^a-z]*$/i.test(text) ? this.#numberFor(digits) : undefined;
    return hit(number?.known, () => {
      const standIn = number?.standIn().slice(-digits.length) ?? "";
      return inLayoutOf(text, digits.slice(0, digits.length - standIn.length) + standIn);
    });
  }

  #nameFor(word: string): Phrase | undefined {
    const phrase = this.#phrases.get(word);
    return phrase?.known.kind === "name" ? phrase : undefined;
  }

  /** Names that are run together or joined to a word, as in oliviagonzalez, ogonzalez and userOlivia. */
  #partsOf(token: Token): Token[] {
    const { length } = token.text;
    if (length < 5 || length > 40 || length !== token.plain.length || this.#reach.has(token.plain))
      return [token];
    for (let cut = 1; cut < length - 1; cut++) {
      const [left, right] = [token.plain.slice(0, cut), token.plain.slice(cut)];
      const isCamel = /^\p{Ll}\p{Lu}/u.test(token.text.slice(cut - 1));
      const [first, second] = [this.#nameFor(left), this.#nameFor(right)];
      const isInitial = cut === 1 && length > 5 && !wordlikeNames.has(right);
      if (isCamel ? first || second : second && (first || isInitial)) {
        return [
          { start: token.start, text: token.text.slice(0, cut), plain: left },
          { start: token.start + cut, text: token.text.slice(cut), plain: right },
        ];
      }
    }
    return [token];
  }

  /** Whether a word such as "Will" or "brown" is written as a name here, and not as the ordinary word. */
  #readsAsName(text: string, tokens: Token[], index: number): boolean {
    const [before, token, after] = [tokens[index - 1], tokens[index], tokens[index + 1]];
    if (!token) return false;
    const isName = (other?: Token) => other && this.#nameFor(other.plain);
    if (isName(before) && before && token.start - endOf(before) <= 1) return true;
    if (isName(after) && after && after.start - endOf(token) <= 1) return true;
    const [lead, tail] = [
      text.slice(Math.max(0, token.start - 12), token.start),
      text.slice(endOf(token), endOf(token) + 4),
    ];
    if (token.text === token.plain || /^[A-Z]{2,3}$/.test(token.text))
      return /(name is|i'?m|i am|this is) $/i.test(lead) || /^_?\d/.test(tail);
    const opensSentence = /(^|(?<!Mr|Mrs|Ms|Dr)[.!?]|\n)\s*$/.test(lead) && /^ \p{L}/u.test(tail);
    return !opensSentence && !/^ \d/.test(tail) && !/\d(th|st|nd|rd)?( of)? $/.test(lead);
  }

  #phraseHits(text: string, label: Label | undefined): Hit[][] {
    const tokens = tokensOf(text).flatMap((token) => this.#partsOf(token));
    const found: Hit[][] = [];
    for (let index = 0; index < tokens.length; index++) {
      for (let length = this.#reach.get(tokens[index]?.plain ?? "") ?? 0; length > 0; length--) {
        const run = tokens.slice(index, index + length);
        const key = run.map((token) => token.plain).join(" ");
        const phrase = this.#phrases.get(key);
        const isJoined = run.every((token, at) => token.start - endOf(run[at - 1] ?? token) <= 3);
        if (!phrase || !isJoined) continue;
        if (isNumber(key) && length === 1 && label === "quantity") continue;
        // MIA is an airport, even when the passenger is Mia.
        const isCode = phrase.known.kind === "name" && /^[A-Z]{2,3}$/.test(run[0]?.text ?? "");
        if ((isCode || wordlikeNames.has(key)) && label !== "name" && !this.#readsAsName(text, tokens, index))
          continue;
        found.push(run.map((token, at) => tokenHit(token, run[at - 1], phrase.known, phrase.standIns[at])));
        index += run.length - 1;
        break;
      }
    }
    return found;
  }

  /** A name or a code that is spelt out, as in O-L-I-V-I-A and 4 8 2 1. */
  #speltHits(text: string): Hit[] {
    return [
      ...text.matchAll(/(?<![\p{L}\d'’])[\p{L}\d]([-. ]|, )(?:[\p{L}\d]\1){1,20}[\p{L}\d](?![\p{L}\d])/gu),
    ].flatMap(({ 0: spelt, 1: gap = "", index: start }) => {
      const word = spelt.replaceAll(gap, "");
      const phrase = this.#phrases.get(plain(word));
      const standIn = () => [...inCaseOf(word, phrase?.standIns[0]?.() ?? "")].join(gap);
      return phrase ? [{ start, end: start + spelt.length, known: phrase.known, standIn }] : [];
    });
  }

  /** In the order of the text, and none overlapping. */
  hitsIn(text: string, field: Field, label: Label | undefined, shapes: Sighting[]): Hit[] {
    const phrases = this.#phraseHits(text, label);
    // A key such as "price" belongs to a tool's schema, whatever someone is called.
    const isSchemaKey = field.isKey && /^[a-z_]+$/i.test(text) && phrases.flat().length < 2;
    if (isSchemaKey) return [];
    const inPhrase = new Set(phrases.flat().map(({ start }) => start));
    // "Suite 970 90504" is two values, and not one number in groups.
    const isSeveral = ({ kind, start, text }: Sighting) =>
      kind === "number" &&
      /\D/.test(text) &&
      tokensOf(text).every((token) => token.text.length < 7 && inPhrase.has(start + token.start));
    const whole = shapes.filter((shape) => !isSeveral(shape));
    const hits = whole.flatMap((shape) => this.#shapeHit(shape));

    // 1 marks what is replaced already, and 2 a date, a sum or a code, in which one number alone means nothing.
    const marks = new Uint8Array(text.length);
    for (const { start, text } of whole)
      marks.fill(text.startsWith("{{") ? 1 : 2, start, start + text.length);
    for (const { start, end } of hits) marks.fill(1, start, end);
    for (const run of [...this.#speltHits(text).map((hit) => [hit]), ...phrases]) {
      for (const hit of run) {
        const mark = marks[hit.end - 1];
        if (mark === 1 || (mark === 2 && run.length === 1 && hit.known.kind !== "name")) continue;
        marks.fill(1, hit.start, hit.end);
        hits.push(hit);
      }
    }
    return hits.sort((a, b) => a.start - b.start);
  }
}

/** Where one word stands for several, the others go, and so does the space before each. */
function tokenHit(token: Token, before: Token | undefined, known: Known, standIn = () => ""): Hit {
  const isJoined = before && (known.isCity || known.kind === "name");
  return {
    start: isJoined ? endOf(before) : token.start,
    end: endOf(token),
    known,
    standIn: () => (standIn() === token.plain ? token.text : inCaseOf(token.text, standIn())),
  };
}
