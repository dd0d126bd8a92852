import type { Field } from "./fields";
import {
  asWords,
  emptyWords,
  type Label,
  labelOfKey,
  labelWords,
  plain,
  streetTypes,
  titles,
} from "./labels";

/** A value, and what the words around it say that it is. */
export type Labelled = [label: Label, value: string];

const capitalised = String.raw`\p{Lu}[\p{L}\p{M}'’-]{0,30}`;
const particle = "(?:(?:de|del|la|van|von|der|da|di|bin) ){0,2}";
const properName = new RegExp(`^${capitalised}(?: ${particle}${capitalised}){0,3}`, "u");
const title = new RegExp(`^(${titles})\\.? `);
const anyTwoWords = /^\p{L}[\p{L}\p{M}'’-]{0,30}(?: \p{L}[\p{L}\p{M}'’-]{0,30})?/u;

/** The name that a text starts with. `surely` says that one comes, so it need not have capitals. */
function nameAt(text: string, surely: boolean): string | undefined {
  const rest = text.slice(title.exec(plainInPlace(text.slice(0, 12)))?.[0].length);
  const [name = ""] = properName.exec(rest) ?? (surely ? anyTwoWords.exec(rest) : null) ?? [];
  const [first = ""] = plain(name).split(/[ '’]/);
  const isCode = /^[\d_@]/.test(rest.slice(name.length)) || (!surely && /^\p{Lu}{1,4}$/u.test(name));
  return isCode || emptyWords.has(first) || labelOfKey(first) ? undefined : name.replace(/['’]s$/, "");
}

/** The code or password that a text starts with. A plain word counts only when it ends the sentence. */
function codeAt(text: string, mayBeWord: boolean): string | undefined {
  const [bare = ""] = /^(?:\d(?:[ -]\d){2,5}(?![\d ]*\d)|\S{3,60})/.exec(text) ?? [];
  const code = bare.replace(/(&\w+=|<\/).*/, "").replace(/[.,;:?)*"']+$/, "");
  if (/\d|\p{L}[_@#$%&]|\p{Ll}\p{Lu}/u.test(code)) return code;
  const endsSentence = /^\S*(?:[.,;!]|\s*$|\s*\n)/.test(text);
  const word = plain(code).replace(/!+$/, "");
  return mayBeWord && endsSentence && !emptyWords.has(word) && !/(ed|ing)$/.test(word) ? code : undefined;
}

const postcode =
  /\d{5}(?:-\d{3,4})?|\d\d-\d{3}|\d{4} ?[A-Z]{2}|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d/
    .source;
const holdsPostcode = new RegExp(`\\b(?:${postcode})\\b`);
const startsWithPostcode = new RegExp(`^(?:${postcode}|\\d{4,7})\\b`);

/** Reads the value that a label announces. `surely` says that words such as "is" stand between them. */
const readers: Partial<Record<Label, (text: string, surely: boolean) => string | undefined>> = {
  name: (text, surely) => (surely ? nameAt(text, true) : undefined),
  secret: codeAt,
  id: (text) => codeAt(text, false),
  postcode: (text) => startsWithPostcode.exec(text)?.[0],
  birth: (text) => /^(?!for )[^\d.?!]{0,14}\d.{0,30}/.exec(text)?.[0],
  street: (text, surely) =>
    surely ? /^(?=[^.\n]{0,40}\d)(?:\d|\p{Lu})[^.;\n]{3,80}/u.exec(text)?.[0] : undefined,
};

const cue = (words: string) => new RegExp(`(?<![a-z])(?:${words})(?![a-z])`, "g");
const link =
  /^(?:\.? (?:numbers?|code|no\.?|digits|שלי))?(?<sign>["'*]{0,3} ?[:=>]|['’]s| (?:(?:is|was|are)(?: now)?|should be|to|es|est|ist|e|è|é|lautet|הוא|היא):?(?= ))?[*\s]{0,4}(?<quote>["'“‘`])?/i;

/** Words that announce a value in speech, and would not in a key. */
const spokenLabels: Partial<Record<Label, string>> = {
  name: "|(?<=(my|her|his|mein|the) |^|\\n)name",
  secret: "|end(s|ing) (in|with)|(digits|numbers?|code) on the back",
};

const cues = Object.entries(readers).map(([key, read]) => {
  const label = key as Label;
  return {
    label,
    read,
    words: cue(labelWords[label].replaceAll(" ", "[ _-]") + (spokenLabels[label] ?? "")),
  };
});

const introductions = cue(
  "me llamo|je m['’]appelle|ich hei(ss|ß)e|mi chiamo|me chamo|chamo-me|nazywam sie|mam na imie|ik heet|jag heter|benim ad[ıi]m|" +
    "меня зовут|שמי|קוראים לי|اسمي",
);

/** After these, only words with capitals are a name. The agent's own name is not personal. */
const honorifics = `(${titles})\\.?`;
const hints = {
  user: cue(
    `${honorifics}|i am|i['’]m|this is|it['’]s|call me|under( the name)?|named|soy|je suis|ich bin|hier ist|sono|sou|jestem|` +
      "my (wife|husband|partner|son|daughter|mother|mom|father|dad|sister|brother|friend|colleague)|passenger",
  ),
  agent: cue(
    `${honorifics}|thanks|thank you|hello|hi|dear|welcome( back)?|gracias|hola|merci|bonjour|danke|hallo|grazie`,
  ),
};

const announcement = new RegExp(
  `(?<!\\p{L})${capitalised} ${capitalised}(?= (?:calling|speaking|here)\\b)`,
  "gu",
);
const britishPostcode = /\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b/g;

const eitherCase = (words: string) =>
  words.replace(/\b[a-z]/g, (first) => `[${first}${first.toUpperCase()}]`);
const place = `(?:${capitalised} ){0,2}${capitalised}`;
const streets = [
  String.raw`\d{1,5}[A-Za-z]? (?:(?:${capitalised}|\d+(?:st|nd|rd|th)) ){1,3}(?:${eitherCase(streetTypes)})`,
  String.raw`\d{1,5} (?:(?!the |a |of |to |per |min|hour|mile)[a-z]+ ){1,2}(?:street|avenue|road|lane|boulevard)`,
  String.raw`(?:${capitalised}(?:straße|strasse|str\.|weg|platz|gasse|allee|straat|laan|gatan)|${capitalised} (?:Straße|Allee|Weg)) \d{1,4}[a-z]?`,
  String.raw`(?:\d{1,4},? )?(?:${eitherCase("calle|avenida|paseo|rue|chemin|viale|piazza|rua|ulica|aleja")}|Via|ul\.) (?:(?:de|del|la|du|des|das?|dos?) ){0,2}${place}(?:,? \d{1,4}(?:/\d+)?)?`,
];
const unit = String.raw`(?:${eitherCase("suite|apartment|apt|unit|flat")})\.? #?\d{1,5}[A-Za-z]?`;
const town = `(?:${postcode}) ${place}|${place},? (?:[A-Z]{2},? |${place}, )?(?:USA?,? )?(?:${postcode})`;
const address = new RegExp(
  String.raw`(?<![\p{L}\d])(?:(?:${streets.join("|")})(?:\.?,? ${unit})?(?:,? (?:in )?(?:${town}))?|${unit})(?![\p{L}\d])`,
  "gu",
);

/** What the agent's last question asks for. */
export function askedFor(question: string): Label[] {
  const sentences = question.slice(-500).split(/(?<=[.!?])\s+/);
  const asked = asWords(sentences.findLast((sentence) => sentence.endsWith("?")) ?? sentences.at(-1) ?? "");
  return topics.flatMap(([label, words]) => (asked.search(words) >= 0 ? [label] : []));
}

const topics = (["phone", "card", "name", "secret", "birth", "postcode", "id"] as const).map(
  (label) =>
    [
      label,
      cue(
        label === "name"
          ? `${labelWords.name}|(your|ihren?|what) name|speaking (with|to)`
          : labelWords[label],
      ),
    ] as const,
);

function answersTo(question: string, text: string): Labelled[] {
  const answer = text
    .slice(0, 200)
    .replace(/^((sure|yes|yeah|ok|okay|of course|um|uh|oh|hi|hello)\W+)*(it['’]?s |it is |that['’]s )?/i, "");
  const asked = askedFor(question);
  const isBare = asked.length === 1 && answer.trim().split(/\s+/).length <= 2;
  const values: Partial<Record<Label, string>> = {
    name: nameAt(answer, isBare),
    secret: codeAt(answer, isBare),
    id: codeAt(answer, false),
    birth: answer,
    postcode: holdsPostcode.exec(answer)?.[0],
  };
  return asked.flatMap((label): Labelled[] => (values[label] ? [[label, values[label]]] : []));
}

/** `plain`, but with every character in its place. */
const plainInPlace = (text: string) =>
  text.replace(/[^\0-@[-~]/g, (letter) => (plain(letter).length === 1 ? plain(letter) : letter));

/** The values that a text itself labels, as "my name is" and "DOB:" do, and the addresses in it. */
export function labelledIn(text: string, { source, question }: Field): Labelled[] {
  const found = question ? answersTo(question, text) : [];
  if (!/[\s:=>]|\P{ASCII}/u.test(text)) return found;
  const lower = plainInPlace(text);
  const after = (words: RegExp) =>
    [...lower.matchAll(words)].map(({ 0: word, index }) =>
      text.slice(index + word.length, index + word.length + 100),
    );
  const add = (label: Label, value: string | undefined) => value && found.push([label, value]);

  for (const { label, words, read } of cues) {
    for (const rest of after(words)) {
      const { 0: linking = "", groups } = link.exec(rest) ?? {};
      // An agent says "your password is private", and seldom what it is.
      const surely = groups?.sign !== undefined && (source !== "agent" || /[:=]/.test(groups.sign));
      const value = rest.slice(linking.length);
      const quoted = groups?.quote && /^[^"'”’`\n]{1,80}(?=["'”’`])/.exec(value)?.[0];
      add(label, quoted && surely ? quoted : read(value, surely));
    }
  }
  if (source === "user") for (const rest of after(introductions)) add("name", nameAt(rest.trimStart(), true));
  if (source === "user" || source === "agent")
    for (const rest of after(hints[source])) add("name", nameAt(rest.replace(/^,? /, ""), false));
  for (const [name] of text.matchAll(
    /(?<=我叫|我的名字是|名前は)\p{sc=Han}{2,4}|\p{sc=Han}{2,5}(?=と申します)/gu,
  ))
    add("name", name);
  if (source === "user") for (const [name] of text.matchAll(announcement)) add("name", nameAt(name, false));
  for (const [code] of text.matchAll(britishPostcode)) add("postcode", code);
  if (/\d/.test(text)) for (const [whole] of text.matchAll(address)) add("street", whole);
  return found;
}
