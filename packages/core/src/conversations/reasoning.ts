// A server that does not split off a model's reasoning leaves it in the text, between these marks.
const names = "think|thinking|thought|reasoning";
const opener = String.raw`(?:<(?:${names})>|\[THINK\])`;
const closer = String.raw`(?:</(?:${names})>|\[/THINK\])`;

const firstBlock = new RegExp(String.raw`^\s*${opener}.*?${closer}\s*`, "s");
const unfinished = new RegExp(String.raw`^\s*${opener}`);
const unopened = new RegExp(String.raw`^(?!.*${opener}).*?${closer}\s*`, "s");
const anyBlock = new RegExp(`${opener}.*?(?:${closer}|$)`, "gs");
const anyMark = new RegExp(`${opener}|${closer}`);

export interface SplitReply {
  /** What follows the block of reasoning that the reply opens with. */
  rest: string;
  /** The rest, less what is in doubt. */
  said: string;
  /**
   * An `unfinished` block never ends. An `unopened` one has only its end: some chat templates open the block in the
   * prompt, but a model may also end its spoken words with a stray tag.
   */
  doubt?: "unfinished" | "unopened";
}

export function splitReasoning(reply: string): SplitReply {
  const rest = reply.replace(firstBlock, "");
  if (unfinished.test(rest)) return { rest, said: "", doubt: "unfinished" };
  const said = rest.replace(unopened, "");
  return said === rest || rest.search(anyMark) === rest.search(/\S/)
    ? { rest: said, said }
    : { rest, said, doubt: "unopened" };
}

/** What was surely said to the user: the reply without anything that may be reasoning, wherever it stands. */
export function withoutReasoning(reply: string): string {
  return splitReasoning(reply).said.replace(anyBlock, "");
}

export function hasReasoningMark(text: string): boolean {
  return anyMark.test(text);
}
