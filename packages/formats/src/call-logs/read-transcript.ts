import type { Turn } from "#core/conversations/conversation";
import type { LineProblem } from "./conversation";

const speakers = {
  user: "user|customer|caller|client|human",
  agent: "agent|assistant|ai agent|ai|bot|chatbot",
  system: "system",
};

const time = String.raw`(?:[[(][\d :./,TZ+apm-]{3,32}[\])]|\d{1,2}:\d\d(?::\d\d)?)`;
const names = Object.entries(speakers).map(([role, words]) => `(?<${role}>${words})`);

/** Such as `User:`, `**Agent:**`, `[00:12] Customer:` and `Agent (Mia):`. */
const label = new RegExp(
  String.raw`^\p{Cf}*(?:(?:[-•>]|\d{1,4}[.)]) )?(?:${time}[\s-]*)?[*_]{0,2}(?:${names.join("|")})\s?(?:[[(][^\])]{1,40}[\])])?[*_]{0,2}\s?[:：](?:\*\*|__)?`,
  "iu",
);

/** Left in text that was saved from a terminal. */
const colourCode = /\p{Cc}\[[\d;]*m/gu;
const rule = /^(-{3,}|={3,})$/;
/** Such as `Tool call: refund`, `[Function result]` and `Tool: refund(7)`, but not `Tool: hammer`. */
const toolLine =
  /^\W{0,4}(tool|function)([ _](call|use|result|response|output)\W{0,2}[:\]]|\W{0,2}:\W{0,3}(\w+ ?[({]|\{))/i;
const title = /^(#|conversation\b|call\b|chat\b|transcript\b)/i;

interface Line {
  number: number;
  text: string;
  label?: RegExpExecArray;
}

/** Agents draw rules in their replies too, so one divides conversations only when a new one plainly starts. */
function split(lines: Line[]): Line[][] {
  const filled = lines.filter(({ text }) => text.trim() !== "");
  const dividers = new Set(
    filled.filter(({ text }, index) => {
      const [next, after] = [filled[index + 1], filled[index + 2]];
      return (
        rule.test(text.trim()) && (!next || next.label || (title.test(next.text.trim()) && after?.label))
      );
    }),
  );
  const parts: Line[][] = [[]];
  for (const line of lines) {
    if (dividers.has(line)) parts.push([]);
    else parts.at(-1)?.push(line);
  }
  return parts.filter((part) => part.some((line) => line.label));
}

/** Lines above the first label are a title. Any other line without a label continues the message before it. */
function turnsOf(lines: Line[]): Turn[] {
  const messages: { role?: Turn["role"]; lines: string[] }[] = [];
  for (const { text, label: found } of lines) {
    const role = (["user", "agent"] as const).find((name) => found?.groups?.[name]);
    // Once somebody has spoken, "System: Windows 11" is a line of what they said.
    if (found && (role || !messages.at(-1)?.role))
      messages.push({ role, lines: [text.trimStart().slice(found[0].length)] });
    else messages.at(-1)?.lines.push(text);
  }
  return messages.flatMap(({ role, lines: own }) => {
    const text = own.join("\n").trim();
    return role && text ? [{ role, text }] : [];
  });
}

/** Plain "User: / Agent:" text. A line of `---` divides conversations. */
export function readTranscript(text: string): { conversations: Turn[][]; problems: LineProblem[] } {
  const lines = text
    .replace(colourCode, "")
    .split(/\r\n?|\n/)
    .map((line, index) => ({
      number: index + 1,
      text: line.trimEnd(),
      label: label.exec(line.trimStart()) ?? undefined,
    }));
  const parts = split(lines).map((part) => ({
    line: part.find((one) => one.label)?.number,
    turns: turnsOf(part),
  }));
  if (parts.length === 0) {
    const message = text.includes('"role"')
      ? "JSON must start with { or [. Remove what stands before it, such as a comment or a code fence."
      : 'This is neither JSON nor a transcript, whose lines start with "User:" and "Agent:".';
    return { conversations: [], problems: [{ message }] };
  }
  const problems = parts.flatMap(({ line, turns }) => {
    const silent = (["user", "agent"] as const).find((role) => !turns.some((turn) => turn.role === role));
    if (!silent) return [];
    const labels = speakers[silent].replaceAll("|", ", ");
    return [
      {
        line,
        message: `The ${silent} never speaks here. Start their lines with one of these and a colon: ${labels}.`,
      },
    ];
  });
  const call = lines.find(({ text: line }) => toolLine.test(line));
  if (call) {
    const message =
      "This might be a tool call, which a plain transcript cannot hold. Remove it, or import the conversation as JSON.";
    problems.push({ line: call.number, message });
  }
  return { conversations: parts.map(({ turns }) => turns), problems };
}
