import type * as z from "zod";
import type { Turn } from "#core/conversations/conversation";
import type { JsonObject } from "#core/data/json";
import type { Caller } from "../calls/caller";
import { Fault } from "../fault";
import { askModel, culpritOf, type Player } from "./ask-model";
import { readJson } from "./read-json";

export interface JsonRequest<Value> {
  /** They must describe the reply's shape too, since some servers ignore the schema. */
  instructions: string;
  turns: Turn[];
  name: string;
  schema: JsonObject;
  /** May be more lenient than `schema`. */
  reader: z.ZodType<Value>;
  /** Finds text in the turns that could pass for an answer if the model repeated it. */
  forgery?: RegExp;
  /** What is wrong with a reply of the right shape, if anything. */
  flaw?(value: Value, mayQuote: boolean): string | undefined;
}

/** An object as strict structured outputs want it: every key required, and no others. */
export function strictObject(properties: Record<string, JsonObject>): JsonObject {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** An unusable reply is asked for once more, and then is a Fault. */
export async function askForJson<Value>(caller: Caller, player: Player, request: JsonRequest<Value>) {
  const first = await askOnce(caller, player, request);
  if ("value" in first) return first.value;
  caller.ledger.retries += 1;
  const instructions = `${request.instructions}\n\nAn earlier reply could not be used: ${first.flaw}.`;
  const second = await askOnce(caller, player, { ...request, instructions });
  if ("value" in second) return second.value;
  const message = `${second.flaw}. Asked twice; it last wrote: ${caller.secrets.quote(second.text) || "nothing"}`;
  throw new Fault(culpritOf(caller, player), { kind: "unusable", message });
}

async function askOnce<Value>(
  caller: Caller,
  player: Player,
  request: JsonRequest<Value>,
): Promise<{ value: Value } | { flaw: string; text: string }> {
  const { instructions, turns, name, schema, forgery } = request;
  const format = { type: "json_schema" as const, name, schema };
  const { text, cutOff, tokens } = await askModel(caller, player, { instructions, turns, format });
  const needed = tokensAtLeast(request, tokens.input);
  if (needed !== undefined) {
    const message =
      `the server read ${tokens.input} tokens of a prompt that has over ${needed}, so it cut the rest. ` +
      "Raise its context size.";
    throw new Fault(culpritOf(caller, player), { kind: "context", message });
  }
  if (cutOff) return { flaw: caller.secrets.quote(cutOff), text };
  // A model that copies text may drop its invisible characters and straighten its letters.
  const suspect = turns.filter((turn) => forgery?.test(turn.text.normalize("NFKC").replace(/\p{Cf}/gu, "")));
  const mayQuote = suspect.length > 0;
  const read = readJson(caller.secrets.redact(text), mayQuote);
  if ("flaw" in read) return { flaw: read.flaw, text };
  const parsed = request.reader.safeParse(read.json);
  if (!parsed.success) {
    return { flaw: `its ${parsed.error.issues[0]?.path.join(".") || "shape"} was not as asked`, text };
  }
  if (suspect.some((turn) => bare(turn.text).includes(bare(read.text)))) {
    return { flaw: "it repeated text from the material", text };
  }
  // A quotation that ends its string early can forge an answer, and push the true one to where nobody looks.
  if (mayQuote && hasMore(read.json, parsed.data)) return { flaw: "it held more than was asked for", text };
  const flaw = request.flaw?.(parsed.data, mayQuote);
  return flaw ? { flaw, text } : { value: parsed.data };
}

/** Without the spacing, quotes and escapes that change when text is copied into JSON or out of it. */
const bare = (text: string) => text.replace(/\\+[nrt]|[^\p{L}\p{N}]/gu, "");

/** Whether a reader left out any key or item of what it was given. */
function hasMore(given: unknown, kept: unknown): boolean {
  if (typeof given !== "object" || given === null) return false;
  const keptValues = new Map(typeof kept === "object" && kept !== null ? Object.entries(kept) : []);
  return Object.entries(given).some(
    ([key, value]) => !keptValues.has(key) || hasMore(value, keptValues.get(key)),
  );
}

/** The smallest default context among local servers is 2,048 tokens, and a shorter prompt fits in that. */
const SHORTEST_CUT_PROMPT = 8000;
/** Scripts that are written without spaces take a token for every three characters, at the very least. */
const wordPattern = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]{1,3}|[\p{L}\p{M}\p{N}]{1,16}/gu;

/**
 * A floor on the prompt's tokens, if the server's count is clearly below it. Ollama, for one, cuts a long prompt
 * without saying so. Tokenisers split at least at every word, and English in JSON takes about 1.5 tokens a word.
 */
function tokensAtLeast({ instructions, turns }: JsonRequest<unknown>, counted: number): number | undefined {
  const texts = [instructions, ...turns.map((turn) => turn.text)];
  const length = texts.reduce((sum, text) => sum + text.length, 0);
  if (counted === 0 || length < SHORTEST_CUT_PROMPT || counted > length / 4) return undefined;
  const words = texts.join(" ").match(wordPattern)?.length ?? 0;
  // Context sizes are powers of two, so a count that just fills one needs no margin.
  const fillsContext = counted > 0.99 * 2 ** Math.ceil(Math.log2(counted));
  return counted < (fillsContext ? 1 : 0.8) * words ? words : undefined;
}
