import { expect, it } from "vitest";
import { occursIn, patternFault } from "./pattern";

// The answers are those of Python's re.search.
it.each([
  [String.raw`\bהחזר\b`, "יש החזר מלא", true],
  [String.raw`\bהחזר\b`, "ההחזרים", false],
  [String.raw`(?i)\b(שלום|hello)\b`, "שלום עולם", true],
  [String.raw`x|(?:\bcafé\b|\bthé\b)`, "un thé, merci", true],
  [String.raw`^\w+$`, "مرحبا", true],
  [String.raw`^[\w ]+$`, "مرحبا بك", true],
  [String.raw`^\d+$`, "٤٢", true],
  [String.raw`\W`, "naïve", false],
  [String.raw`a \bcat\b nap`, "a cat nap", true],
  [String.raw`\\w`, String.raw`\w`, true],
])("finds /%s/ in %s: %s", (pattern, text, found) => {
  expect(patternFault(pattern)).toBeUndefined();
  expect(occursIn(text, pattern)).toBe(found);
});

it("refuses a word boundary that it would misread", () => {
  expect(patternFault(String.raw`החזר\b.*מלא`)).toContain("only ASCII");
});
