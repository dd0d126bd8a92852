import cardValidator from "card-validator";
import { countrySpecs } from "ibantools";
import { parsePhoneNumberFromString } from "libphonenumber-js/min";
import { findDates, type WrittenDate } from "./dates";
import { asWords, type Label, labelWords } from "./labels";

/** Something that is told by its form. A `date` is personal only if it is known to be a birth's, and `other` never. */
export type Sighting = { start: number; text: string } & (
  | { kind: "email" | "iban" | "card" | "ip" | "number" | "other" }
  | { kind: "phone"; country?: string; national?: string }
  | { kind: "date"; date: WrittenDate }
);

export const digitsOf = (text: string) => text.replace(/\D/g, "");

export const isCard = (digits: string) =>
  cardValidator.number(digits, { luhnValidateUnionPay: true }).isValid;

/** Arabic, Persian and full-width digits as ASCII ones, each in its place. */
export function withAsciiDigits(text: string): string {
  return text.replace(/[٠-٩۰-۹０-９]/g, (digit) => String(digit.charCodeAt(0) % 16));
}

type Finder = (text: string, labelAt: (start: number) => Label | undefined) => Sighting[];
type SimpleKind = Exclude<Sighting["kind"], "date">;

function matching(
  pattern: RegExp,
  kindOf: (text: string, label: () => Label | undefined) => SimpleKind | undefined,
): Finder {
  return (whole, labelAt) =>
    [...whole.matchAll(pattern)].flatMap(({ 0: text, index: start }) => {
      const kind = kindOf(text, () => labelAt(start));
      return kind ? [{ start, text, kind }] : [];
    });
}

/** A mistyped IBAN is as personal as a right one, so its country's form is enough. */
const ibans: Finder = (whole) =>
  [...whole.matchAll(/(?<![a-z\d])[a-z]{2}(?= ?\d\d)/gi)].flatMap(({ 0: country, index: start }) => {
    const { chars, bban_regexp: form } = countrySpecs[country.toUpperCase()] ?? {};
    if (!chars || !form) return [];
    const [text] =
      new RegExp(`^..(?:[ -]?[a-z\\d]){${chars - 2}}(?![a-z\\d])`, "i").exec(
        whole.slice(start, start + 80),
      ) ?? [];
    const account = text?.replace(/[ -]/g, "").slice(4).toUpperCase() ?? "";
    const isIban = text && new RegExp(form).test(account) && digitsOf(account).length >= 8;
    return isIban ? [{ start, text, kind: "iban" as const }] : [];
  });

/** What follows a number may be digits too, so it ends at the last group that leaves a valid number, or else a possible one. */
function phoneAt(start: number, candidate: string): Sighting[] {
  const readings = [...candidate.matchAll(/\d+/g)].flatMap((group) => {
    const text = candidate.slice(0, group.index + group[0].length);
    const digits = digitsOf(text).replace(/^00/, "");
    if (digits.length < 8 || digits.length > 16) return [];
    const number = parsePhoneNumberFromString(`+${digits}`);
    return number?.isPossible() && number.nationalNumber.length >= 7 ? [{ text, number }] : [];
  });
  const found = readings.findLast(({ number }) => number.isValid()) ?? readings.at(-1);
  if (!found) return [];
  const { text, number } = found;
  // Some countries' rules rewrite a number, and what counts here is the digits as written.
  const national = digitsOf(text).slice(-number.nationalNumber.length);
  return [{ start, text, kind: "phone", country: number.countryCallingCode, national }];
}

const internationalPhones: Finder = (whole) =>
  [
    ...whole.matchAll(
      /(?<![\d.])(?:\+(?!\d+\.\d\d?(?![\d.]))|(?<!\w)00(?=[1-9]))[\d(][\d \u00a0().\u2010-\u2013-]{6,28}/g,
    ),
  ].flatMap((match) => phoneAt(match.index, match[0]));

const gap = String.raw`[ \u00a0\u202f\u2010-\u2013-]`;
const pattern = (source: string) => new RegExp(source, "g");

/** Round numbers and years with a dash between them. */
const range = /^(\d+00\D\d+00|(19|20)\d\d\D(19|20)\d\d)$/;

function numberKind(text: string, label: () => Label | undefined): SimpleKind | undefined {
  const { length } = digitsOf(text);
  if (length < 7 || range.test(text)) return undefined;
  const said = label();
  if (said === "card" && length >= 13 && length <= 19) return "card";
  if (said === "phone" && length <= 15) return "phone";
  return said === "quantity" && /^\d+$/.test(text) ? "other" : "number";
}

/** In order: a later one takes only what the earlier ones left. */
const finders: Finder[] = [
  matching(/\{\{\s*[\p{L}_][\p{L}\p{N}_.-]{0,99}\s*\}\}/gu, () => "other"),
  matching(
    /[\p{L}\p{N}](?<![\p{L}\p{M}\p{N}].)[\p{L}\p{M}\p{N}._+'-]{0,63}(?:@|%40)(?:[\p{L}\p{M}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}/gu,
    (text) => (/@\dx\.(png|jpe?g|webp)$/.test(text) ? undefined : "email"),
  ),
  ibans,
  matching(/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi, () => "other"),
  // A card network's prefix and a right check digit are enough, however the digits are spaced.
  matching(
    pattern(
      String.raw`(?<![\d.+])(?:3${gap}{0,2}[47](?:${gap}{0,2}\d){13}|[2-6](?:${gap}{0,2}\d){15})(?!\d)`,
    ),
    (text) => (isCard(digitsOf(text)) ? "card" : undefined),
  ),
  internationalPhones,
  matching(/(?<![\w.])(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)(?!\.?\d)/g, (text) =>
    digitsOf(text).length >= 7 ? "ip" : undefined,
  ),
  // A North American number in its usual groups is one, also in a list or before an extension.
  matching(
    pattern(
      String.raw`(?<![\w$€£+]|\w-|\d\.)(?:1(?:${gap}|\.))?(?:\([2-9]\d\d\)${gap}?[2-9]\d\d${gap}?|[2-9]\d\d(?:${gap}|\.)[2-9]\d\d(?:${gap}|\.))\d{4}(?!\d|[-.]\d)`,
    ),
    () => "phone",
  ),
  // Most countries' national form: a leading zero, and ten or eleven digits.
  matching(
    pattern(String.raw`(?<![\w+]|\w-|\d[.:/])\(?0[1-9](?:\)?(?:${gap}|\.)?\d){8,9}(?!\w|[-.:/]\d)`),
    (text) => (findDates(text).some((date) => date.text.length >= 10) ? undefined : "phone"),
  ),
  (text) => findDates(text).map((date) => ({ start: date.start, text: date.text, kind: "date", date })),
  // Sums of money, fractions and times of day. In a code with digits in several places, they mean nothing alone.
  matching(
    /[$€£¥₪]\d[\d,.]*|(?<![\d.]|\d-)\d+\.\d+(?!\.?\d)(?!-\d+(?![\d.]))|(?<!\d)\d\d?(?::\d\d)+|(?<![a-z\d])[a-z]*\d+[a-z]+\d[a-z\d]*/gi,
    (text) => (/^\d{7,}(x|ext)\d+$/i.test(text) ? undefined : "other"),
  ),
  matching(
    pattern(String.raw`(?<![\d(])(?:\(\d{2,5}\)${gap}?|(?<!\w)\d{2,4}-)\d{7,8}(?!\d|-\d)`),
    numberKind,
  ),
  matching(/\d{7,}/g, numberKind),
];

/** Digits in groups, such as 601 234 567, 123-45-6789 and 123.456.789-09. */
const groupedNumbers = matching(
  pattern(String.raw`(?:\(\d{2,5}\)${gap}?)?(?<!\d)\d+(?:(?:${gap}|\.)\d+){1,18}`),
  numberKind,
);

const filler = String.raw`[\s:#="(,*]|['’]s?|numbers?|num|no|is|was|at|on|to|es|est|ist|שלי|הוא`;
const labelsBefore = (["phone", "card"] as const).map(
  (label) => [label, new RegExp(`(?<![a-z])(?:${labelWords[label]})(?:${filler})*$`)] as const,
);

/** In the order of the text. `label` is what the whole text is said to be. */
export function findShapes(text: string, label: Label | undefined): Sighting[] {
  if (!/[\d@]|\{\{/.test(text) || /^\d{1,6}$/.test(text)) return [];
  function labelAt(start: number) {
    const before = asWords(text.slice(Math.max(0, start - 48), start));
    return labelsBefore.find(([, pattern]) => pattern.test(before))?.[0] ?? label;
  }
  const found: Sighting[] = [];
  let rest = text;
  for (const find of [...finders, groupedNumbers]) {
    let [left, end] = ["", 0];
    for (const sighting of find(rest, labelAt).sort((a, b) => a.start - b.start)) {
      if (sighting.start < end) continue;
      found.push(sighting);
      left += rest.slice(end, sighting.start) + "\0".repeat(sighting.text.length);
      end = sighting.start + sighting.text.length;
    }
    rest = left + rest.slice(end);
  }
  return found.sort((a, b) => a.start - b.start);
}
