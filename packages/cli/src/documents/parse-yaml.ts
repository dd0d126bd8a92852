import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  Scalar,
  type ScalarTag,
  type Tags,
  type YAMLError,
  type YAMLMap,
  YAMLSeq,
} from "yaml";
import { MAX_NESTING } from "#core/data/json";
import { clip } from "#core/text/wording";
import type { Path, Written } from "#service/planning/written";
import { describeError, Refusal } from "#service/refusal";
import { keepHeapLean } from "../lean-heap";

/** The most text that aliases may stand for, in characters. */
const MAX_ALIASED_TEXT = 50_000_000;

/** Parsing takes many times as much memory as its text. */
const LARGE_TEXT = 300_000;

export const TOO_DEEP = `Values are nested more than ${MAX_NESTING} deep.`;

export const givenTwice = (key: string) => `The key "${key}" is given twice, and keys must be unique.`;

/** Keys whose text is said, sought or judged, and keys under which all values are a test's own data. */
const proseKeys =
  /^(says|never_says|regex|pattern|judge|llm|user|agent|message|first_message|prompt|name|user_script|simulation_scenario|success_conditions?|(success|failure)_examples|response|expected_value|error)$/;
const dataKeys = /^(with|when|arguments|result|dynamic_variables)$/;

const endsIn = (words: string) => new RegExp(String.raw`(?:^|\s)(?:${words})$`, "i");
/** Things that have a number or a tag, words that a sentence seldom ends on, and those that # itself can follow. */
const numbered = endsIn(
  "order|ticket|invoice|case|claim|booking|reservation|confirmation|tracking|account|policy|ref|reference|number|id|item|room|apt|suite|flight|phone|code|coupon|channel|tag|hashtag",
);
const leadingOn = endsIn("in|on|at|to|for|with|of|about|and|or|is|use|join|follow");
const beforeSign = endsIn("press|dial|enter|hit|the|a|your|my|then|followed by");

/**
 * Whether what YAML takes for a comment may go on with the value, as in `order #12345` or `press # to go on`.
 * A comment is set off by a space after the sign or several before it, or follows a value that reads as whole.
 */
function continuesValue({ value }: Scalar, rest: string): boolean {
  if (value === null) return /^ *#[^\s#]/.test(rest);
  if (typeof value !== "string") return false;
  if (rest.startsWith("  ")) return numbered.test(value) && /^ +#[\w-]*\d/.test(rest);
  if (/^ #\s*(TODO|FIXME|NOTE|XXX)\b/.test(rest)) return false;
  if (beforeSign.test(value) || /^ #(?:[\w-]*\d|\p{Lu}{2}| \d{3,}\s*$)/u.test(rest)) return true;
  if (/^ #\S/.test(rest)) return numbered.test(value) || leadingOn.test(value);
  const isRemark = /^ # (?:\d{4}-\d\d\b|\d+(?:%|st|nd|rd|th))/.test(rest);
  return numbered.test(value) && !isRemark && /^ #(?:\s*$| [A-Z-]*\d| is\b)/.test(rest);
}

/** Only plain decimals are numbers. Phone numbers, codes and long ids stay as they were typed. */
const plainDecimal: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  test: /^-?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)$/,
  resolve: (source) => (Math.abs(Number(source)) <= Number.MAX_SAFE_INTEGER ? Number(source) : source),
};

function withPlainDecimals(tags: Tags): Tags {
  return [...tags.filter((tag) => typeof tag === "string" || !/:(int|float)$/.test(tag.tag)), plainDecimal];
}

export function parseYaml(text: string, file: string): Written {
  if (text.length > LARGE_TEXT) keepHeapLean();
  const lines = new LineCounter();
  const placeAt = (offset = 0) => ({ file, line: Math.max(1, lines.linePos(offset).line) });
  const document = parseDocument(text, {
    schema: "core",
    customTags: withPlainDecimals,
    merge: true,
    // The library compares each key with every earlier one. `prepare` uses a set.
    uniqueKeys: false,
    prettyErrors: false,
    lineCounter: lines,
    logLevel: "error",
  });
  // An unknown tag is only a warning to the library, which would drop the first word of `!important notice`.
  const unknownTags = document.warnings.filter((warning) => warning.code === "TAG_RESOLVE_FAILED");
  const [error] = [...document.errors, ...unknownTags];
  if (error) throw new Refusal(explainSyntax(error, text), placeAt(error.pos[0]));
  const refuse: Refuse = (message, node) => new Refusal(message, node ? placeAt(node.range?.[0]) : { file });
  const targets = prepare(document, text, refuse);
  const follow = (path: Path) => followPath(document.contents, path, targets);
  return {
    value: toValue(document.contents, document, refuse),
    positionOf: (path) => placeAt(follow(path).offset),
    spellingAt(path) {
      const { node } = follow(path);
      if (node === null) return "";
      return isScalar(node) ? node.source : undefined;
    },
  };
}

type Refuse = (message: string, node?: Node) => Refusal;

function toValue(node: Node | null, document: Document, refuse: Refuse): unknown {
  try {
    return node?.toJS(document) ?? null;
  } catch (error) {
    throw refuse(`This is not valid YAML: ${describeError(error)}.`);
  }
}

function explainSyntax(error: YAMLError, text: string): string {
  if (error.code === "MULTIPLE_DOCS") return "A file holds one YAML document. Write several tests as a list.";
  if (error.code === "RESOURCE_EXHAUSTION") return TOO_DEEP;
  if (text.trimStart().startsWith("```")) return "Remove the ``` lines around the YAML.";
  const start = error.pos[0];
  const nearby = text.slice(Math.max(0, start - 200), start + 200);
  if (/^\t/m.test(nearby)) return "YAML is indented with spaces, and there is a tab here.";
  if (/(:|^ *-?)\u00a0/m.test(nearby)) return "There is a no-break space here, where YAML needs a plain one.";
  if (/[:-] +\{\{/.test(nearby)) return "Text that starts with {{ needs quotes around it in YAML.";
  const needsQuotes = ["BLOCK_AS_IMPLICIT_KEY", "TAG_RESOLVE_FAILED", "BAD_SCALAR_START"].includes(
    error.code,
  );
  return `This is not valid YAML: ${error.message}.${needsQuotes ? " If it is text, put quotes around it." : ""}`;
}

/**
 * Reads a bare `{{name}}` as text, and puts its anchor's value in place of each alias, refusing loops and bombs. The
 * library would search all earlier aliases for each one. Returns the anchored node behind each such value.
 */
function prepare(document: Document, text: string, refuse: Refuse) {
  const anchors = new Map<string, { node: Node; size: number }>();
  const targets = new Map<unknown, Node>();
  let oddKey: Node | undefined;
  let aliased = 0;

  function enter(node: unknown, holds?: "prose" | "data"): unknown {
    if (isPair(node)) {
      node.key = enter(node.key);
      if (isNode(node.key) && isCollection(targets.get(node.key) ?? node.key)) oddKey ??= node.key;
      const key = isScalar(node.key) ? String(node.key.value) : "";
      const inner =
        holds === "data" || dataKeys.test(key) ? "data" : proseKeys.test(key) ? "prose" : undefined;
      node.value = enter(node.value, inner);
      if (isScalar(node.key) && node.key.source === "<<") node.value = mergedMaps(node.value);
    }
    if (holds && isScalar(node) && node.type === Scalar.PLAIN) refuseCutValue(node);
    if (isAlias(node)) return expand(node);
    if (!isNode(node)) return node;
    const [start = 0, end = 0] = node.range ?? [];
    const before = aliased;
    if (isMap(node) && text.startsWith("{{", start)) {
      return Object.assign(new Scalar(text.slice(start, end)), { range: node.range });
    }
    if (isMap(node)) refuseRepeatedKeys(node);
    if (isCollection(node)) node.items = node.items.map((item) => enter(item, holds));
    if (node.anchor) anchors.set(node.anchor, { node, size: end - start + aliased - before });
    return node;
  }

  function refuseCutValue(node: Scalar): void {
    const [, end = 0] = node.range ?? [];
    const comment = /^ *#.*/.exec(text.slice(end, end + 200))?.[0];
    const value = node.source ?? "";
    if (!comment || !continuesValue(node, comment)) return;
    throw refuse(
      `YAML reads "${clip(comment, 40)}" as a comment, which leaves only "${clip(value, 40)}". Put quotes around the whole value or, if that is a comment, around what comes before it.`,
      node,
    );
  }

  function refuseRepeatedKeys({ items }: YAMLMap): void {
    const seen = new Set<unknown>();
    for (const key of items.map((pair) => pair.key).filter(isScalar)) {
      const name = String(key.value);
      if (seen.has(name)) throw refuse(givenTwice(key.source ?? name), key);
      seen.add(name);
    }
  }

  /** The library merges nodes, and not values. */
  function mergedMaps(given: unknown): unknown {
    const node = targets.get(given) ?? given;
    if (!isSeq(node)) return node;
    const items = node.items.map((item) => targets.get(item) ?? item);
    return Object.assign(new YAMLSeq(), { items, range: node.range });
  }

  function expand(alias: Alias): Scalar {
    const anchor = anchors.get(alias.source);
    if (!anchor) {
      throw refuse(
        `No anchor &${alias.source} is complete before this. If it is text, put quotes around it.`,
        alias,
      );
    }
    aliased += anchor.size;
    if (aliased > MAX_ALIASED_TEXT)
      throw refuse("Aliases expand this file beyond the limit of 50 MB.", alias);
    const expanded = Object.assign(new Scalar(null), { range: alias.range });
    targets.set(expanded, anchor.node);
    return expanded;
  }

  enter(document.contents);
  if (oddKey) throw refuse("A key must be text, and this is a list or a mapping.", oddKey);
  // Values are made only now that their size is known to be fair. An alias comes after those within its anchor.
  const values = new Map<Node, unknown>();
  for (const [expanded, node] of targets) {
    if (!values.has(node)) values.set(node, toValue(node, document, refuse));
    if (isScalar(expanded)) expanded.value = values.get(node);
  }
  return targets;
}

/** The node at a path, if there is one, and the offset of the last step that was found. */
function followPath(
  root: unknown,
  path: Path,
  targets: Map<unknown, Node>,
): { node: unknown; offset?: number } {
  const resolve = (node: unknown) => targets.get(node) ?? node;

  function step(parent: unknown, key: string | number): { label: unknown; child: unknown } | undefined {
    if (isSeq(parent)) return { label: parent.items[Number(key)], child: parent.items[Number(key)] };
    if (!isMap(parent)) return undefined;
    const named = (name: string) =>
      parent.items.find((pair) => isScalar(pair.key) && pair.key.source === name);
    const pair = named(String(key));
    if (pair) return { label: pair.key, child: pair.value };
    const merged = resolve(named("<<")?.value);
    return (isSeq(merged) ? merged.items : [merged]).map((map) => step(resolve(map), key)).find(Boolean);
  }

  let node = root;
  let offset = isNode(root) ? root.range?.[0] : undefined;
  for (const key of path) {
    const found = step(node, key);
    node = resolve(found?.child);
    if (isNode(found?.label)) offset = found.label.range?.[0];
  }
  return { node, offset };
}
