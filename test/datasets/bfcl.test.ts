import { expect, test } from "vitest";
import * as z from "zod";
import { isObject, type JsonObject } from "#core/data/json";
import { datasetPath, datasets, measureAgreement, readRows } from "./dataset";

const questionSchema = z.object({
  id: z.string(),
  expected: z.array(z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()) })),
});
const outputSchema = z.object({
  question: z.string(),
  calls: z.array(z.object({ name: z.string(), arguments: z.string() })),
  pass: z.boolean(),
});

const ignored = "[ ,./_*^-]";

/** The benchmark compares strings without case, spaces and some punctuation, and takes ' for ". */
function leniently(text: string) {
  const letters = [...text.replace(new RegExp(ignored, "g"), "")].map((letter) =>
    /['"]/.test(letter) ? "['\"]" : letter.replace(/[\\$+?()[\]{}|]/, "\\$&"),
  );
  return { regex: `(?i)${["^", ...letters, "$"].join(`${ignored}*`)}` };
}

function matcherOf(accepted: unknown): unknown {
  if (typeof accepted === "string") return leniently(accepted);
  if (Array.isArray(accepted)) return accepted.map(matcherOf);
  return isObject(accepted) ? fieldsOf(accepted) : accepted;
}

/** Each key lists the values that it accepts, and "" among them lets it be left out. */
function fieldsOf(expected: JsonObject): JsonObject {
  const fields = Object.entries(expected).map(([key, listed]) => {
    const accepted: unknown[] = Array.isArray(listed) ? listed : [listed];
    return [key, { one_of: accepted.map(matcherOf), optional: accepted.includes("") }];
  });
  return Object.fromEntries(fields);
}

test.skipIf(!datasets)(
  "calls agrees with the checker of BFCL on at least 1,050 of 1,073 outputs",
  async () => {
    const outputs = readRows(datasetPath("bfcl", "outputs.jsonl"), outputSchema);
    const answered = new Set(outputs.map(({ question }) => question));
    const tests = readRows(datasetPath("bfcl", "questions.jsonl"), questionSchema)
      .filter(({ id }) => answered.has(id))
      .map(({ id, expected }) => ({
        name: id,
        checks: [
          {
            calls: expected.map((call) => ({ name: call.name, with: fieldsOf(call.arguments), only: true })),
          },
        ],
      }));
    const recordings = outputs.map(({ question, calls }) => ({
      test: question,
      messages: [{ role: "assistant", tool_calls: calls.map((call) => ({ function: call })) }],
    }));
    const files = {
      "rehearse.json": { agent: { type: "recorded", file: "runs.jsonl" }, tests },
      "runs.jsonl": recordings,
    };
    const labels = outputs.map(({ question, pass }) => ({ test: question, passed: pass }));

    expect(labels).toHaveLength(1073);
    expect(await measureAgreement("bfcl", files, labels)).toBeGreaterThanOrEqual(1050);
  },
);
