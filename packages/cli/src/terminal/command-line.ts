import { plainText } from "#core/text/wording";

/** A `rehearse` command that can be pasted into a shell. */
export function commandLine(...words: string[]): string {
  const quoted = (word: string) =>
    /^[\w./:=@%+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return ["rehearse", ...words.map(plainText).map(quoted)].join(" ");
}
