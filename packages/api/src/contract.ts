// What the API's clients share. A route's line, such as "GET /v1/runs/{id}/trials", decides all that goes in and out.
import type * as z from "zod";
import type { ParameterNames } from "./route";
import type { ApiRoute } from "./route-table";

export type Line = ApiRoute["line"];

type SchemaOf<At extends Line, Part extends "query" | "body" | "response"> = NonNullable<
  Extract<ApiRoute, { line: At }>[Part]
>;

/** A URL holds only text, so the values are those that the route reads from it. Null is left out. */
export type Query<At extends Line, Schema = SchemaOf<At, "query">> = {
  [Key in keyof z.input<Schema> as string extends Key ? never : Key]:
    | z.output<Schema>[Key & keyof z.output<Schema>]
    | null;
};

export type Body<At extends Line> = z.input<SchemaOf<At, "body">>;

/** Null for a route that answers with no JSON. */
export type Answer<At extends Line> = [SchemaOf<At, "response">] extends [never]
  ? null
  : z.output<SchemaOf<At, "response">>;

/** A part is optional when none of its fields is required, and cannot be given when it has no field. */
type Part<Name extends string, Value> = [keyof Value] extends [never]
  ? { [Key in Name]?: never }
  : Record<never, never> extends Value
    ? { [Key in Name]?: Value }
    : { [Key in Name]: Value };

export type Parts<At extends Line> = Part<"params", Record<ParameterNames<At>, string>> &
  Part<"query", Query<At>> &
  Part<"body", Body<At>>;

/** The arguments that follow a line: its parts and the client's own options, which may be left out together. */
export type Arguments<At extends Line, Options> =
  object extends Parts<At> ? [parts?: Parts<At> & Options] : [parts: Parts<At> & Options];

/** The routes that answer in pages. */
export type PagedLine = { [At in Line]: Answer<At> extends { next_cursor: unknown } ? At : never }[Line];

/** The parts of any route, as the code that sends them sees them. */
export interface AnyParts {
  params?: Record<string, string>;
  query?: object;
  body?: unknown;
}

/** A line's method, and its path with the parameters and the query filled in. A list repeats its key. */
export function targetOf(
  line: Line,
  { params = {}, query = {} }: AnyParts,
): { method: string; path: string } {
  const [method = "", pattern = ""] = line.split(" ");
  const path = pattern.replace(/\{(\w+)\}/g, (_whole, name) => encodeURIComponent(params[name] ?? ""));
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values].flat().flatMap((value): [string, string][] => (value == null ? [] : [[key, String(value)]])),
  );
  return { method, path: pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path };
}
