import type { Case } from "#core/calibration/cases";
import { explainIssues } from "#core/data/explain-issues";
import { parseJson } from "#core/data/json";
import { labelledCases, labelledReplySchema } from "#formats/call-logs/labelled-cases";
import { type Position, Problems, Refusal } from "#service/refusal";
import { parseJsonText } from "../documents/read-document";
import { readText } from "../documents/read-text";

function casesOf(value: unknown, fallbackId: string, position: Position): Case[] {
  const item = labelledReplySchema.safeParse(value).data;
  const read = item
    ? labelledCases(item, fallbackId)
    : { problems: explainIssues(labelledReplySchema, value) };
  if ("cases" in read) return read.cases;
  throw new Refusal(read.problems.map(({ message }) => ({ message, position })));
}

/** JSON lines, or one JSON list. */
export function readLabels(file: string): Case[] {
  const text = readText(file);
  const problems = new Problems();
  const whole = parseJson(text);
  const readLine = (written: string, line: number) =>
    written.trim() === "" ? [] : casesOf(parseJsonText(written, file, line), `line ${line}`, { file, line });
  const steps =
    whole === undefined
      ? text.split("\n").map((written, index) => () => readLine(written, index + 1))
      : [parseJsonText(text, file)]
          .flat()
          .map(
            (value, index) => () => casesOf(value, `item ${index + 1}`, { file, test: `item ${index + 1}` }),
          );
  const cases = steps.flatMap((step) => problems.attempt(step) ?? []);
  if (problems.count > 0) throw problems.refusal();
  if (cases.length === 0) throw new Refusal("It holds no labelled reply.", { file });
  return cases;
}
