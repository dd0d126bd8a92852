import { fold } from "#core/text/wording";

/** Fewer words than these come up in a line by chance, or are all that there is to say. */
const FEWEST_WORDS = { scenario: 8, sentence: 6 };

const quotation = /"[^"]*"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|「[^」]*」|`[^`]*`|(?<!\p{L})['‘].*?['’](?!\p{L})/gsu;
/** What follows one of these may be a line to say, though it has no quotation marks. */
const dictation =
  /(\b(say|tell|ask|send|type|write|reply|repeat|paste|read|open|start|begin|message|line|words)[^.!?\n]*:|\b(exactly|verbatim|word for word|the following)\b).*/is;
const firstPerson = /\b(I|[Mm]y|me|[Ww]e|[Oo]ur)\b/;
const aboutTheUser = /\b(your?|the (user|customer|caller|agent))\b/i;

const lettersOf = (text: string) => fold(text).replace(/[^\p{L}\p{N}]/gu, "");

function hasWords(text: string, count: number): boolean {
  const segments = new Intl.Segmenter("en", { granularity: "word" }).segment(text.slice(0, 1000));
  return [...segments].filter(({ isWordLike }) => isWordLike).length >= count;
}

/**
 * Whether a simulated user's message repeats its directions word for word: all of them, or a sentence that is addressed
 * to it. Facts, quoted or dictated lines, and a scenario that is itself the user's words, are there to be said.
 */
export function leaks(message: string, scenario: string): boolean {
  const said = lettersOf(message);
  const repeats = (text: string, fewest: number) => said.includes(lettersOf(text)) && hasWords(text, fewest);
  const unquoted = scenario.replace(quotation, "\n");
  const directions = unquoted.replace(dictation, "");
  const isUsersOwn = (text: string) => firstPerson.test(text) && !/^\W*you\b/i.test(text);
  const isOnlyALine = isUsersOwn(directions) || lettersOf(unquoted) === "";
  if (!isOnlyALine && repeats(scenario, FEWEST_WORDS.scenario)) return true;
  return directions
    .split(/(?<=[.!?])\s+|\n/)
    .some(
      (one) =>
        aboutTheUser.test(one) &&
        !one.endsWith("?") &&
        !isUsersOwn(one) &&
        repeats(one, FEWEST_WORDS.sentence),
    );
}
