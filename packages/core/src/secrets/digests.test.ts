import { expect, test } from "vitest";
import { digestOf, hasChanged } from "./digests";

const token = "sk-Xk29fjQ0aPl3mZ7tRw81";

test("a value that could be guessed has no digest without a key, and another under each key", () => {
  expect(digestOf("4821")).toBeUndefined();
  expect(digestOf("4821", "one")?.slice(-8)).not.toBe(digestOf("4821", "two")?.slice(-8));
});

test.each([
  ["4821", "one", "4821", "one", false],
  ["4821", "one", "4822", "one", true],
  ["4821", "one", "4821", "two", false],
  [token, "one", token, "two", false],
  [token, "one", `${token}2`, "two", true],
  ["4821", "one", token, "two", true],
])(
  "%s under key %s, then %s under key %s, has changed: %s",
  (before, earlierKey, after, laterKey, changed) => {
    expect(hasChanged(digestOf(before, earlierKey), digestOf(after, laterKey))).toBe(changed);
  },
);
