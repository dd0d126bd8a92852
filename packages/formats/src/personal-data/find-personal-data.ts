export type PersonalKind = "email" | "phone" | "card";

export interface Sighting {
  start: number;
  text: string;
  /** A bare `number` is personal only if it is known from elsewhere to be so. */
  kind: PersonalKind | "number";
}

export const digitsOf = (text: string) => text.replace(/\D/g, "");

/** The check digit of card numbers (Luhn; ISO/IEC 7812). */
export function passesLuhn(digits: string): boolean {
  const values = [...digits].reverse().map((digit, index) => Number(digit) * (index % 2 === 1 ? 2 : 1));
  return values.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

/** How far before a number its label is looked for. */
const LABEL_LENGTH = 48;

const labels = {
  phone: [
    "(tele|cell)?phones?|tel|mobile|cell|fax|whatsapp|sms|call ?back|caller|msisdn",
    "(call|reach|text|contact|ring) (me|us|you|him|her|them)",
    "(my|contact|called|to|from|transfer) number",
    "tel[eé]fono?|téléphone|טלפון|נייד|هاتف|جوال|رقمي",
  ],
  card: ["card|visa|mastercard|amex|pan"],
  other: [
    "order|tracking|invoice|reference|ticket|items?|product|serial|sku|booking|reservation|confirmation",
    "ids?|price|amount|total|date|zip|isbn|imei",
  ],
};
type Label = keyof typeof labels;

const anyLabel = Object.entries(labels).map(([name, words]) => `(?<${name}>${words.join("|")})`);
const filler = String.raw`[\s:#="'(,*-]|['’]s|\.(?!\s)|(?<=no|tel)\.|numbers?|num|no|ids?|is|was|at|on|שלי|הוא`;
const lastLabel = new RegExp(`(?<![a-z])(?:${anyLabel.join("|")})(?:${filler})*$`);

/** In lower case, with the words of a key such as homePhone apart. */
const asWords = (text: string) => text.replace(/([a-z])([A-Z])|_/g, "$1 $2").toLowerCase();

/** What a key, or the words that lead up to a value, say that it is. */
function labelIn(words: string): Label | undefined {
  const groups = lastLabel.exec(asWords(words.slice(-LABEL_LENGTH)))?.groups;
  return (["phone", "card", "other"] as const).find((name) => groups?.[name]);
}

/** Shops also sell things that end in "phone", and ask for their item numbers. */
const aboutPhone =
  /(?<!head|smart|ear|micro|\bi ?)phone|\bmobile|cell\b|msisdn|(reach|call|text) you|(contact|call ?back|best|good) number/;

/** What a key holds, or what an agent's message asks for. Here the word may stand anywhere. */
export function topicOf(text: string): "phone" | "card" | "" {
  const sentences = text.slice(-500).split(/(?<=[.!?])\s+/);
  const words = sentences.findLast((sentence) => sentence.endsWith("?")) ?? sentences.at(-1) ?? "";
  if (aboutPhone.test(asWords(words))) return "phone";
  return /card.?(number|no\b)/i.test(words) ? "card" : "";
}

/** Arabic and Persian digits as ASCII ones, each in its place. */
function withAsciiDigits(text: string): string {
  return text.replace(/[٠-٩۰-۹]/g, (digit) => String(digit.charCodeAt(0) % 16));
}

/** Digits that are part of a code, a path, a time or a longer number are not a number of their own. */
const alone = (source: string) =>
  new RegExp(String.raw`(?<![\w$€£+]|\w-|\d[.:/])(?:${source})(?!\w|[-.:/]\d)`, "g");

const gap = String.raw`[ \u00a0\u202f.\u2010-\u2013-]`;
const date = /^(\d{4}([-./])\d\d?\2\d\d?|\d\d?([-./])\d\d?\3(19|20)\d\d)(?!\d)/;
const decimal = /^\+?\d+\.\d+$/;
const issuer = /^(4\d{15}|(5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$/;

const isCard = (text: string) => issuer.test(digitsOf(text)) && passesLuhn(digitsOf(text));

interface Shape {
  pattern: RegExp;
  kindOf(text: string, label: Label | undefined): Sighting["kind"] | undefined;
}

const unlessLabelled: Shape["kindOf"] = (_text, label) => (label === "other" ? "number" : "phone");

/** In order: a later shape takes only what the earlier ones left. */
const shapes: Shape[] = [
  {
    pattern:
      /[\p{L}\p{N}](?<![\p{L}\p{M}\p{N}].)[\p{L}\p{M}\p{N}._+'-]{0,63}(?:@|%40)(?:[\p{L}\p{M}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}/gu,
    kindOf: (text) => (/@\dx\.(png|jpe?g|webp)$/.test(text) ? undefined : "email"),
  },
  {
    // An issuer's prefix and a right check digit are enough, however the digits are spaced and whatever they are called.
    pattern: new RegExp(
      String.raw`(?<![\w.]|\w-)(?:3${gap}{0,2}[47](?:${gap}{0,2}\d){13}|[2-6](?:${gap}{0,2}\d){15})(?!\w)`,
      "g",
    ),
    kindOf: (text) => (isCard(text) && !decimal.test(text) ? "card" : undefined),
  },
  {
    pattern: alone(String.raw`\d{4}(${gap}?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})`),
    kindOf: (text, label) => (label === "card" || isCard(text) ? "card" : undefined),
  },
  {
    pattern: alone(String.raw`\+1(?:${gap}?\(?\d\)?){10}|\+[2-9](?:${gap}?\(?\d\)?){6,13}${gap}?\d`),
    kindOf: (text) => (decimal.test(text) ? undefined : "phone"),
  },
  {
    pattern: alone(String.raw`00[1-9](?:${gap}?\d){9,13}`),
    kindOf: unlessLabelled,
  },
  {
    // A valid North American number in its usual groups is one, also in a list or before an extension.
    pattern: new RegExp(
      String.raw`(?<![\w$€£+]|\w-|\d\.)(?:1${gap})?(?:\([2-9]\d\d\)${gap}?[2-9]\d\d${gap}?|[2-9]\d\d${gap}[2-9]\d\d${gap})\d{4}(?!\d|[-.]\d)`,
      "g",
    ),
    kindOf: () => "phone",
  },
  {
    pattern: alone(String.raw`(?:1${gap})?(?:\(\d{3}\)${gap}?|\d{3}${gap})\d{3}${gap}\d{4}`),
    kindOf: unlessLabelled,
  },
  {
    // Most countries' national form: a leading zero, and ten or eleven digits.
    pattern: alone(String.raw`\(?0[1-9](?:\)?${gap}?\d){8,9}`),
    kindOf: (text, label) => (date.test(text) ? undefined : unlessLabelled(text, label)),
  },
  {
    pattern: alone(String.raw`(?:\(\d{2,5}\)${gap}?)?\d(?:${gap}?\d){6,18}`),
    kindOf(text, label) {
      if (date.test(text) || decimal.test(text)) return undefined;
      const { length } = digitsOf(text);
      if (label === "card" && length >= 13) return "card";
      return label === "phone" && length <= 15 ? "phone" : "number";
    },
  },
];

/** In the order of the text. `about` is the key that it stands under, or what was asked for. */
export function findPersonalData(written: string, about: string): Sighting[] {
  const text = withAsciiDigits(written);
  if (!/@|%40|\d(\D{0,3}\d){6}/.test(text)) return [];
  const found: Sighting[] = [];
  const taken = new Uint8Array(text.length);
  for (const { pattern, kindOf } of shapes) {
    for (const { 0: match, index: start } of text.matchAll(pattern)) {
      if (taken.subarray(start, start + match.length).includes(1)) continue;
      const kind = kindOf(
        match,
        labelIn(text.slice(Math.max(0, start - LABEL_LENGTH), start)) ??
          labelIn(about) ??
          (topicOf(about) || undefined),
      );
      if (!kind) continue;
      taken.fill(1, start, start + match.length);
      found.push({ start, text: match, kind });
    }
  }
  return found.sort((a, b) => a.start - b.start);
}
