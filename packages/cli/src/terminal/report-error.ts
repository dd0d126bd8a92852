import { StoreError } from "#pipeline/ports";
import { Refusal } from "#service/refusal";
import { exitCodes } from "../exit-codes";
import { print } from "./print";
import { problemLines } from "./problem-list";

/** Prints what the user can put right, and gives the exit code. A fault of ours is thrown on, with its stack. */
export function reportError(error: unknown): number {
  const isSystemError = error instanceof Error && "syscall" in error;
  if (error instanceof Refusal) print(problemLines(error.problems), process.stderr);
  else if (error instanceof StoreError || isSystemError) print(problemLines([error]), process.stderr);
  else throw error;
  return exitCodes.refused;
}
