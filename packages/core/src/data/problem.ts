import type * as z from "zod";
import type { problemSchema } from "./problem-schema";

/** Something wrong with what the user wrote. Its schema is apart, since only the API has to build it. */
export type Problem = z.infer<typeof problemSchema>;

/** For a file in which a line says too little of the place, such as one with a conversation on each. */
export function withPath(problem: Problem): Problem {
  const { path, message } = problem;
  return { ...problem, message: path.length > 0 ? `${path.join(".")}: ${message}` : message };
}
