import { lettersOf } from "#formats/unread/messages";

/** Fewer words than these come up in a line by chance, or are all that there is to say. */
const FEWEST_WORDS = { scenario: 8, sentence: 6, stretch: 9 };

const quotation = /"[^"]*"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|「[^」]*」|`[^`]*`|(?<!\p{L})['‘].*?['’](?!\p{L})/gsu;
const speaking = "say|tell|ask|send|type|write|reply|repeat|paste|read|open|start|begin|message|line|words";
/** What follows one of these may be a line to say, though it has no quotation marks. */
const dictation = new RegExp(
  String.raw`\b(${speaking})([^.!?\n]*:|\w*( \S+){0,3} (exactly|verbatim|word for word|the following)\b).*`,
  "is",
);
const firstPerson = /\b(I|[Mm]y|me|[Ww]e|[Oo]ur)\b/;
const aboutTheUser = /\b(your?|the (user|customer|caller|agent))\b/i;

function hasWords(text: string, count: number): boolean {
  const segments = new Intl.Segmenter("en", { granularity: "word" }).segment(text.slice(0, 1000));
  return [...segments].filter(({ isWordLike }) => isWordLike).length >= count;
}

/**
 * Whether a simulated user's message repeats its directions word for word: all of them, or much of a sentence that is
 * addressed to it. Facts, quoted or dictated lines, and a scenario that is itself the user's words, are there to be said.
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
    .filter((sentence) => !sentence.endsWith("?") && !isUsersOwn(sentence))
    .flatMap(runsOf)
    .some((run) => aboutTheUser.test(run) && repeats(run, FEWEST_WORDS.sentence));
}

/** A sentence, and each stretch of it that is long enough to give it away. */
function runsOf(sentence: string): string[] {
  const words = sentence.split(" ");
  const stretches = words.map((_word, start) => words.slice(start, start + FEWEST_WORDS.stretch));
  return [
    sentence,
    ...stretches.flatMap((run) => (run.length === FEWEST_WORDS.stretch ? run.join(" ") : [])),
  ];
}
