import { counted } from "#core/text/wording";
import { jsonToken, structureIn } from "../made-tests/json-text";
import { findPersonalData, type PersonalKind, type Sighting, topicOf } from "./find-personal-data";
import { StandIns } from "./stand-ins";

type Change = (sighting: Sighting) => string;

function changeText(text: string, about: string, change: Change): string {
  if (structureIn(text)) return changeJson(text, change);
  let changed = "";
  let end = 0;
  for (const sighting of findPersonalData(text, about)) {
    const standIn = change(sighting);
    if (standIn === sighting.text) continue;
    changed += text.slice(end, sighting.start) + standIn;
    end = sighting.start + sighting.text.length;
  }
  return changed + text.slice(end);
}

/** Token by token, so that escapes hide nothing, and what is not replaced keeps its spelling. */
function changeJson(json: string, change: Change): string {
  const keyEnd = /\s*:/y;
  let key = "";
  return json.replace(jsonToken, (token, start: number) => {
    if (!token.startsWith('"')) return /^\d{7,}$/.test(token) ? changeText(token, key, change) : token;
    const text = String(JSON.parse(token));
    keyEnd.lastIndex = start + token.length;
    const isKey = keyEnd.test(json);
    const changed = changeText(text, isKey ? "" : key, change);
    // A bare "number" takes its meaning from a key before it, as in {"phone": {"type": "home", "number": ...}}.
    if (isKey && !/^(number|value|type|label|kind)$/.test(text)) key = text;
    return changed === text ? token : JSON.stringify(changed);
  });
}

/** Changes a document in place. A turn's `text` is read as the answer to the turn before it. */
function changeDocument(document: object, change: Change): void {
  let question = "";
  function visit(node: object, above: string): void {
    for (const [key, value] of Object.entries(node)) {
      const about = key === "text" ? question : /^(\d+|number)$/.test(key) ? above : key;
      if (typeof value === "object" && value !== null) visit(value, about);
      else if (typeof value === "string") Reflect.set(node, key, changeText(value, about, change));
      else if (Number.isSafeInteger(value))
        Reflect.set(node, key, Number(changeText(String(value), about, change)));
      if (key === "text") question = Reflect.get(node, "role") === "agent" ? topicOf(String(value)) : "";
    }
  }
  visit(document, "");
}

const nouns: Record<PersonalKind, string> = { email: "e-mail", phone: "phone number", card: "card number" };

/** Such as "2 e-mails and 1 phone number", or "" for none. */
export function describeReplaced(counts: Record<PersonalKind, number>[]): string {
  const totals = (["email", "phone", "card"] as const).flatMap((kind) => {
    const total = counts.reduce((sum, one) => sum + one[kind], 0);
    return total > 0 ? [counted(total, nouns[kind])] : [];
  });
  return totals.join(", ").replace(/, ([^,]*)$/, " and $1");
}

/**
 * A copy of a conversation, or of any JSON document, with stand-ins for e-mail addresses, phone and card numbers.
 * It reads everything first, so a number that one place shows to be a phone's is replaced in every place.
 */
export function replacePersonalData<Document extends object>(original: Document) {
  const document = structuredClone(original);
  const standIns = new StandIns();
  changeDocument(document, (sighting) => {
    standIns.learn(sighting);
    return sighting.text;
  });
  if (Object.values(standIns.counts).some(Boolean))
    changeDocument(document, (sighting) => standIns.for(sighting));
  return { document, counts: standIns.counts };
}
