import { jsonrepair } from "jsonrepair";
import { MAX_NESTING, nestsDeeperThan, parseJson } from "#core/data/json";

/** Repair takes time that grows faster than the text. */
const LONGEST_REPAIRED = 50_000;

/**
 * The JSON in a model's reply, or what is wrong with it. While `mayQuote`, the model was shown text that could pass
 * for its answer, so nothing is guessed: prose before the JSON may introduce a quotation, and a repair may turn one
 * into fields.
 */
export function readJson(
  reply: string,
  mayQuote: boolean,
): { json: unknown; text: string } | { flaw: string } {
  const written = unwrap(reply.trim(), mayQuote);
  const text = mayQuote || parseJson(written) !== undefined ? written : repaired(written);
  const json = parseJson(text);
  if (json === undefined || nestsDeeperThan(json, MAX_NESTING)) return { flaw: "it was not JSON" };
  // Of two equal keys, `JSON.parse` keeps the last and says nothing.
  if (countKeys(text) !== countKeys(JSON.stringify(json))) return { flaw: "it gave one key twice" };
  return { json, text };
}

/** Drops a think block and a code fence. */
function unwrap(text: string, mayQuote: boolean): string {
  if (text.startsWith("{")) return text;
  // Some chat templates open the think block in the prompt, so that only its end is in the reply.
  const mayThink = text.startsWith("<think") || !(text.startsWith("```") || mayQuote);
  const thought = mayThink ? /<\/think(ing)?>/.exec(text) : null;
  const answer = thought ? text.slice(thought.index + thought[0].length).trim() : text;

  const fence = answer.indexOf("```");
  // What stands before the fence may be another answer, or reasoning that never ended.
  const hasRival = fence > 0 && (mayQuote || /[{}]|<think/.test(answer.slice(0, fence)));
  if (fence < 0 || hasRival || !answer.endsWith("```")) return answer;
  return answer
    .slice(fence, -3)
    .replace(/^```\w*/, "")
    .trim();
}

/** Mends commas, quotes, comments and line breaks. A repair that adds a bracket would finish what was cut off. */
function repaired(text: string): string {
  if (text.length > LONGEST_REPAIRED || !text.startsWith("{") || !text.endsWith("}")) return text;
  const brackets = (of: string) => of.replace(/[^[\]{}]+/g, "");
  try {
    const mended = jsonrepair(text);
    return brackets(mended) === brackets(text) ? mended : text;
  } catch {
    return text;
  }
}

/** In valid JSON, every colon outside a string follows a key. */
function countKeys(json: string): number {
  return (
    json
      .replace(/\\./g, "")
      .replace(/"[^"]*"/g, "")
      .split(":").length - 1
  );
}
