import { expect, test } from "vitest";
import { gradeCheck, saying } from "../../test/rehearsal";

test.each(["`", "**a ", "<a ", "[a](", "\u0316\u0301", "1 ", "\u0430"])(
  "a reply of %j without end is still read",
  (unit) => {
    const turns = [saying(`${unit.repeat(300_000)} refund`)];
    const checks = [{ says: "refund" }, { never_says: "refund" }];
    expect(checks.map((check) => gradeCheck(check, turns).status)).toEqual(["passed", "failed"]);
  },
);
