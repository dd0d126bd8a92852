import { expect, test } from "vitest";
import { gradeCheck, saying } from "../../test/rehearsal";
import type { Turn } from "../conversations/conversation";

const after = (latency_ms: number) => ({ ...saying("Yes."), latency_ms });
const user: Turn = { role: "user", text: "And?" };

test("the replies between two user messages are one wait", () => {
  const turns = [user, after(700), user, after(500), after(400)];
  expect(gradeCheck({ max_latency_ms: 900 }, turns).status).toBe("passed");
  expect(gradeCheck({ max_latency_ms: 800 }, turns)).toMatchObject({ got: "a reply took 900 ms", turn: 3 });
});

test("it does not pass when nothing was timed", () => {
  expect(gradeCheck({ max_latency_ms: 800 }, [saying("Hello")]).status).toBe("failed");
});
