import { distance } from "fastest-levenshtein";

const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, "");

/** The candidate that a misspelt name was meant to be, if any is close. */
export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = plain(name);
  let nearest: string | undefined;
  // Two edits cover a pair of swapped letters, but would turn one very short name into any other.
  let limit = wanted.length < 4 ? 1 : Math.max(2, Math.floor(wanted.length / 3));
  for (const candidate of candidates) {
    const edits = distance(wanted, plain(candidate));
    if (edits > limit || candidate === name) continue;
    nearest = candidate;
    limit = edits - 1;
  }
  return nearest;
}

/** ` Did you mean "x"?`, to end a message with, or "" when no candidate is close. */
export function suggest(name: string, candidates: Iterable<string>): string {
  const nearest = nearestName(name, candidates);
  return nearest === undefined ? "" : ` Did you mean "${nearest}"?`;
}
