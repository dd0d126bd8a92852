/** A date in a text. Which number is the day is not always known, so the two are in the order written. */
export interface WrittenDate {
  start: number;
  text: string;
  /** The same for every spelling of a date, and for 5 June and 6 May. */
  key: string;
  year: number;
  /** The same year in the same spelling, on another day. */
  on(month: number, day: number): string;
}

const languages = ["en", "es", "fr", "de", "it", "pt", "nl", "pl", "ru", "uk", "tr", "sv", "cs", "he", "ar"];

let spellings: Map<string, string[]> | undefined;

/** The twelve months in each style that a word could be written in, by that word. */
function monthsLike(word: string): string[] | undefined {
  spellings ??= new Map(
    (["short", "long"] as const).flatMap((month) =>
      languages.toReversed().flatMap((language) => {
        const format = new Intl.DateTimeFormat(language, { day: "numeric", month, timeZone: "UTC" });
        const names = Array.from({ length: 12 }, (_, index) => {
          const name = format.formatToParts(Date.UTC(2000, index)).find(({ type }) => type === "month");
          return name?.value.toLowerCase().replace(/[.׳]$/, "") ?? "";
        });
        return names.map((name) => [name, names] as const);
      }),
    ),
  );
  return spellings.get(word);
}

const day = String.raw`(?<day>\d\d?)(?<ordinal>st|nd|rd|th|er|º)?`;
const month = String.raw`(?<month>\p{L}{3,12})\.?`;
const year = String.raw`(?<year>(?:19|20)\d\d)`;

const forms = [
  String.raw`${year}(?:[-./]|年|년 ?)(?<month>\d\d?)(?:[-./]|月|월 ?)(?<day>\d\d?)`,
  String.raw`(?<month>\d\d?)(?<gap>[-./ ])(?<day>\d\d?)\k<gap>${year}`,
  String.raw`(?<![\d][-./])(?<month>\d\d?)(?<gap>[-./])(?<day>\d\d?)\k<gap>(?<year>\d\d)(?![-./]\d)`,
  String.raw`${year}(?<month>0[1-9]|1[0-2])(?<day>[0-3]\d)`,
  String.raw`${day}\.?[ -]?(?:of |de |ב)?${month},?[ -]?(?:del? |of )?${year}`,
  String.raw`(?<!\p{L})${month} (?:the )?${day},? (?:of )?${year}`,
].map((form) => new RegExp(String.raw`(?<!\d)${form}(?!\d)`, "dgiu"));

export function inCaseOf(original: string, word: string): string {
  if (original === original.toLowerCase() && original !== original.toUpperCase()) return word;
  if (original.length > 1 && /^\p{Lu}+$/u.test(original)) return word.toUpperCase();
  return word.charAt(0).toUpperCase() + word.slice(1);
}

const ordinalOf = (day: number) =>
  day > 10 && day < 14 ? "th" : (["st", "nd", "rd"][(day % 10) - 1] ?? "th");

function read(match: RegExpExecArray): WrittenDate | undefined {
  const { day = "", month = "", year = "", ordinal = "" } = match.groups ?? {};
  const word = month.toLowerCase().replace(/^sept$/, "sep");
  const months = /\d/.test(month) ? undefined : monthsLike(word);
  const numbers = [months ? months.indexOf(word) + 1 : Number(month), Number(day)];
  const [low = 0, high = 0] = numbers.toSorted((a, b) => a - b);
  if (!(low >= 1 && low <= 12 && high <= 31) || numbers.some(Number.isNaN)) return undefined;

  function on(newMonth: number, newDay: number): string {
    const [first, second] = Number(month) > 12 ? [newDay, newMonth] : [newMonth, newDay];
    const width = months ? Number(day.startsWith("0")) + 1 : Math.min(month.length, day.length);
    const parts = {
      month: months ? inCaseOf(month, months[first - 1] ?? "") : String(first).padStart(width, "0"),
      day: String(second).padStart(width, "0"),
      ordinal: /^(er|º)$/.test(ordinal) ? "" : ordinalOf(second),
    };
    const spans = Object.entries(parts).flatMap(([name, text]) => {
      const span = match.indices?.groups?.[name];
      return span ? [{ from: span[0] - match.index, to: span[1] - match.index, text }] : [];
    });
    return spans
      .sort((a, b) => b.from - a.from)
      .reduce((whole, { from, to, text }) => whole.slice(0, from) + text + whole.slice(to), match[0]);
  }
  const key = `${year.slice(-2)}-${low}-${high}`;
  return { start: match.index, text: match[0], key, year: Number(year.slice(-2)), on };
}

export function findDates(text: string): WrittenDate[] {
  if (!/(19|20)\d\d|\d[-./]\d\d?[-./]\d/.test(text)) return [];
  return forms.flatMap((form) => [...text.matchAll(form)].flatMap((match) => read(match) ?? []));
}

export const dateKey = (year: number, month: number, day: number) =>
  `${String(year).padStart(2, "0")}-${Math.min(month, day)}-${Math.max(month, day)}`;
