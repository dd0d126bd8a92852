export function lookAlikeOf(letter: string): string;
