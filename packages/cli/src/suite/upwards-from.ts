import { dirname } from "node:path";

/** An absolute path, then each directory above it. */
export function* upwardsFrom(path: string): Generator<string> {
  yield path;
  if (dirname(path) !== path) yield* upwardsFrom(dirname(path));
}
