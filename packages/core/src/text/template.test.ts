import fc from "fast-check";
import { expect, test } from "vitest";
import { fillJsonText, fillTemplate, fillValue, variableNames } from "./template";

const seeded = { seed: 1, numRuns: 300 };
const awkward = fc.string({ unit: fc.constantFrom("{{", "}}", "{%", " ", "a", "b", "$&", '"', "\\", "\n") });

test("variables are filled with or without spaces, and other values as JSON", () => {
  const variables = { name: "Ada", count: 2, tags: ["a"], empty: "", שם: "נועה" };
  expect(fillTemplate("{{name}} {{ count }} {{tags}} [{{empty}}] {{שם}}", variables)).toBe(
    'Ada 2 ["a"] [] נועה',
  );
});

test.each(["{{x", "{% if x %}", "{{ unknown }}", "{{constructor}}", "{{}}"])(
  "%s stays as written",
  (text) => {
    expect(fillTemplate(text, { x: 1 })).toBe(text);
  },
);

test("any value arrives as it is, and is never expanded again", () => {
  fc.assert(
    fc.property(awkward, (value) => fillTemplate("<{{a}}|{{b}}>", { a: value, b: "B" }) === `<${value}|B>`),
    seeded,
  );
});

test("text changes exactly when it names a variable", () => {
  fc.assert(
    fc.property(awkward, (text) => {
      const variables = Object.fromEntries(variableNames(text).map((name) => [name, "#"]));
      return (fillTemplate(text, variables) === text) === (variableNames(text).length === 0);
    }),
    seeded,
  );
});

test("JSON text stays JSON whatever a value holds", () => {
  fc.assert(
    fc.property(awkward, (a) => {
      expect(JSON.parse(fillJsonText('{"note": "{{a}}"}', { a }))).toEqual({ note: a });
    }),
    seeded,
  );
});

test("in a JSON value, a variable on its own keeps its type", () => {
  expect(fillValue({ a: "{{n}}", b: ["#{{n}}"] }, { n: 2 })).toEqual({ a: 2, b: ["#2"] });
});
