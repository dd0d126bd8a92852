import { variableNames } from "#core/text/template";

/** Variables are filled in one pass, so this one puts back the braces that `literal` took out. */
export const bracesVariable = { braces: "{{" };

/** Text for a field that is a template, such that a `{{x}}` in it stays as written. It needs `bracesVariable`. */
export function literal(text: string): string {
  return variableNames(text).length > 0 ? text.replaceAll("{{", "{{braces}}") : text;
}

export function needsBraces(value: unknown): boolean {
  return JSON.stringify(value).includes("{{braces}}");
}
