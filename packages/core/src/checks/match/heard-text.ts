import { decodeHTMLStrict } from "entities/decode";

// Replies are untrusted and may be huge, so no pattern here looks past the next character that could start it again.

/** Normalising sorts a letter's marks in quadratic time, so it gets at most the 30 that Unicode's UAX 15 allows. */
export function normalized(text: string, form: "NFC" | "NFKC" = "NFC"): string {
  return text.replace(/(\p{Grapheme_Extend}{30})\p{Grapheme_Extend}+/gu, "$1").normalize(form);
}

/** Text in plain characters: one Unicode form, hyphen, quote and space, and nothing invisible. Lines and case stay. */
export function plainTypography(text: string): string {
  const visible = text
    .replace(/[\u0085\u2028\u2029]/g, "\n")
    .replace(/\p{Default_Ignorable_Code_Point}|(?!\s)\p{Cc}/gu, "")
    .replace(/[‘’‚‛ʼ´′‹›]/g, "'")
    .replace(/[“”„‟″«»]/g, '"');
  return normalized(visible, "NFKC")
    .replace(/\p{Dash}/gu, "-")
    .replace(/[^\S\n]+/g, " ");
}

/** Unicode's full case folding, on one line: STRASSE is Straße and İade is iade, but ı is not i. */
export function foldCase(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{ASCII}ı]+/gu, (letters) => letters.toUpperCase().toLowerCase())
    .replaceAll("ς", "σ")
    .replaceAll("i\u0307", "i")
    .normalize()
    .replace(/\s+/g, " ");
}

const tagsNamed = (names: string) => new RegExp(`</?(?:${names})(?:\\s[^<>]*)?/?>`, "gi");
const inlineTags = tagsNamed(
  "a|b|i|u|em|strong|span|code|mark|small|font|abbr|wbr|emphasis|prosody|say-as|phoneme|lang|voice|w|(?:amazon|mstts):[a-z-]+",
);
const dividingTags = tagsNamed(
  "p|div|br|hr|ul|ol|li|h[1-6]|table|thead|tbody|tr|td|th|pre|blockquote|speak|s",
);
const pauses = tagsNamed("break");
const anyTag = /<\/?[a-z][^<>]*>/gi;
const comments = /<!--[^<>]*-->/g;
const aliases = /<sub alias="([^"<>]*)">[^<>]*<\/sub>/gi;
const links = /!?\[([^[\]]*)\]\(([^()[\]]*)\)/g;
const linkAddresses = /\]\(([^()[\]]*)\)|\shref=["']([^"'<>]*)/g;
const lineMarks = /^ ?(?:#{1,6} |> ?|[-*+•] )/gm;
/** Pairs only, and not within a word or number, so that 2*5*3 and order_id_2 stay. */
const emphasis =
  /(?<![\p{sc=Latin}\p{N}*_\\])(\*{1,3}|_{1,3})(?=[^\s*_])([^*_\n]*[^\s*_\\])\1(?![\p{sc=Latin}\p{N}])/gu;
const bold = /(?<![\d*])\*\*(?=[^\s*])([^*\n]*[^\s*])\*\*/g;

/** What is shown or spoken of text with Markdown, HTML or SSML in it. Whatever may not be markup stays. */
export function withoutMarkup(text: string): string {
  const shown = plainTypography(text)
    .replace(comments, "")
    .replace(aliases, "$1")
    .replace(inlineTags, "")
    .replace(pauses, " ")
    .replace(dividingTags, "\n")
    .replace(links, "$1")
    .replace(lineMarks, "")
    .replace(/`{1,3}([^`\n]+)`{1,3}/g, "$1")
    .replace(emphasis, "$2")
    .replace(bold, "$1")
    .replace(emphasis, "$2")
    .replace(/\\([!-/:-@[-`{-~])/g, "$1");
  return plainTypography(decodeHTMLStrict(shown));
}

/** A reader can follow a link, so its address has been given too. */
export function addressesIn(text: string): string[] {
  return Array.from(
    text.matchAll(linkAddresses),
    ([, markdown, html = ""]) => markdown ?? decodeHTMLStrict(html),
  );
}

/** The accents of Latin, Greek and Cyrillic, and the optional vowel marks of Hebrew and Arabic. */
function withoutAccents(text: string): string {
  return text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]|(?=\p{Mn})[\u0591-\u06ed]/gu, "")
    .normalize();
}

/** JSON may spell a letter as \u00e9. */
export function unescaped(json: string): string {
  return json.replace(/\\u([0-9a-f]{4})/gi, (_escape, code: string) =>
    String.fromCharCode(parseInt(code, 16)),
  );
}

/** Unicode keeps each script's digits in a row, from zero. */
function withAsciiDigits(text: string): string {
  return text.replace(/(?![0-9])\p{Nd}/gu, (digit) => {
    const code = digit.codePointAt(0) ?? 0;
    let first = code;
    while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
    return String((code - first) % 10);
  });
}

/** What stands between words without being one: [laughs], a footnote, an emoji or a pause. */
const asides = /\[[^[\]]*\](?!\[)|[[\]]|\p{Extended_Pictographic}|\p{Emoji_Modifier}|\.{3}/gu;

/** Every way in which someone might read the text. What is forbidden may be in none of them. */
export function possibleReadings(text: string): string[] {
  const plain = plainTypography(text);
  const shown = withoutMarkup(text);
  // Markup that is unknown, unpaired or escaped may either join words or divide them.
  const untagged = ["", " "].map((gap) =>
    plainTypography(shown.replace(anyTag, gap).replace(/[*_~`]+/g, gap)),
  );
  const decoded = unescaped(decodeHTMLStrict(text).replace(/%([2-7][0-9A-F])/g, "\\u00$1"));
  const readings = new Set([text, plain, plainTypography(decoded), shown, ...untagged]);
  for (const reading of new Set(untagged)) {
    const oneLine = reading.replace(/(?:\s|\\n)+/g, " ").trim();
    readings.add(oneLine);
    readings.add(withoutAccents(oneLine).replace(/[ßẞ]/g, "ss").replaceAll("ı", "i"));
    readings.add(withAsciiDigits(oneLine).replace(/(?<=\d),(?=\d{3}(?!\d))|(?<=\d{3})[ -](?=\d{3})/g, ""));
    readings.add(oneLine.replace(asides, " ").replace(/ +/g, " "));
  }
  return [...readings];
}

/** Also drops what capitals do not show: the dot of a Turkish i, and Greek accents. */
export function foldWidely(text: string): string {
  const plain = plainTypography(text);
  return foldCase(/[ı\p{sc=Greek}]/u.test(plain) ? plain.toLocaleUpperCase("el") : plain);
}

/** A decimal number, a word, or a sign. What only spaces, groups or dresses words is left out. */
const word =
  /\d+[.,]\d{1,2}(?!\d)|\d+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}]+|(?!(?<=\d)\.\d)[^\s\-,*_~`|"'()[\]\\]/gu;

/** The same however they are spaced, hyphenated or grouped, once they are joined. */
export function wordsOf(folded: string): string[] {
  const words = folded.match(word) ?? [];
  return words.map((one) =>
    /^\d+[.,]/.test(one) ? one.replace(",", ".").replace(/\.00?$|(?<=\.\d)0$/, "") : one,
  );
}

/** Shorter text is too easily made of other words: "3-5 days" does not say 35. */
export const REGROUPED_LENGTH = 5;
