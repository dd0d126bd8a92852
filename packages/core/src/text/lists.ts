/** A comma that is within a number or a date, or that follows a word which only leads in, as in "No, we cannot". */
const innerComma = [
  String.raw`(?<=\d),\d{1,3}(?!\d)`,
  String.raw`(?<=\p{L} \d\d?(?:st|nd|rd|th)?), \d{4}\b`,
  String.raw`(?<=(?:^|[;,\n] ?)(?:[Nn]o|[Yy]es|[Ww]ell|[Oo]h|OK|[Oo]kay)), (?:I|we|you|it|that|there)\b`,
].join("|");

const divider = new RegExp(String.raw`(?!${innerComma}),|[;|\n，、；،]| / | OR `, "u");
const bullet = /^(?:[-*•]|\d\d?[.)]) +/;

/** The items of a list as people type one: between commas or the like, or on lines with bullets or numbers. */
export function listedItems(text: string, between: RegExp = divider): string[] {
  const items = text.split(between).flatMap((item) => item.trim() || []);
  return bullet.test(text.trim()) ? items.map((item) => item.replace(bullet, "")) : items;
}
