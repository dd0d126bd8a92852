import fc from "fast-check";
import { expect, test } from "vitest";
import { valueAt } from "./json";

test("a value buried under any keys and indexes is found at their path", () => {
  const step = fc.oneof(
    fc.nat(3),
    fc.stringMatching(/^[a-z_]{1,6}$/),
    fc.constantFrom("__proto__", "length"),
  );
  const bury = (inner: unknown, key: string | number) =>
    typeof key === "number" ? [...Array(key).fill(null), inner] : { [key]: inner };
  fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), fc.jsonValue(), (steps, value) => {
      expect(valueAt(steps.reduceRight(bury, value), steps.join("."))).toBe(value);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  "constructor",
  "__proto__",
  "items.length",
  "items.01",
  "items.-1",
  "name.0",
  "none.a",
  "items[0]",
])("%s finds nothing", (path) => {
  expect(valueAt({ items: [1, 2], name: "Ada", none: null }, path)).toBeUndefined();
});

test("a key that holds a dot is found", () => {
  expect(valueAt({ query: { "page.size": 5 } }, "query.page.size")).toBe(5);
});
