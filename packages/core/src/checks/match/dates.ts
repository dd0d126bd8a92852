// A spreadsheet rewrites a date in its own format, and so may an agent. Months are known by their English names.

const months = "january february march april may june july august september october november december".split(
  " ",
);
const month = String.raw`(?<month>${months.map((name) => `${name}|${name.slice(0, 3)}`).join("|")}|sept)\b\.?`;
const day = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?\b`;

const formats = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?!\d)`,
  String.raw`(?<month>\d\d?)[-/.](?<day>\d\d?)[-/.](?<year>\d{4}|\d\d)\b`,
  String.raw`(?<day>\d\d?)[-/.](?<month>\d\d?)[-/.](?<year>\d{4}|\d\d)\b`,
  String.raw`${day}(?: of)?[ -]${month}(?:(?:,? (?=\d{4})|-)(?<year>\d{4}|\d\d)\b)?`,
  String.raw`${month} (?:the )?${day}(?:,? (?<year>\d{4})\b)?`,
].map((format) => new RegExp(String.raw`\b${format}`, "g"));

interface Day {
  written: string;
  month: number;
  day: number;
  /** Its last two digits, if it is given. */
  year?: string;
}

/** 3/4/2026 is two days, since nothing says which comes first. */
function daysIn(folded: string): Day[] {
  const days = formats.flatMap((format) =>
    Array.from(folded.matchAll(format), ({ 0: written, groups: { month = "", day, year } = {} }) => ({
      written,
      month: Number(month) || months.findIndex((name) => name.startsWith(month)) + 1,
      day: Number(day),
      year: year?.slice(-2),
    })),
  );
  return days.filter(({ month, day }) => month >= 1 && month <= 12 && day >= 1 && day <= 31);
}

/** Whether the phrase is a date and nothing else, and the text may give that date in some format. Both are folded. */
export function mayGiveDate(text: string, phrase: string): boolean {
  const bare = phrase.trim().replace(/^[a-z]+day, |[ t]00?:00(:00)?$/g, "");
  const sought = daysIn(bare).filter(({ written }) => written === bare);
  const isSought = (one: Day) =>
    sought.some(
      ({ month, day, year }) =>
        one.month === month && one.day === day && (!year || !one.year || one.year === year),
    );
  return sought.length > 0 && daysIn(text).some(isSought);
}
