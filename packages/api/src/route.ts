import type { Context as Http } from "hono";
import * as z from "zod";
import type { Access, Context } from "#service/context";
import { fitsResponse } from "#service/limits";
import { tooLarge } from "#service/refusal";
import { parseOrRefuse, readJson, readQuery, withUnknownKeys } from "./read-request";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

interface Declaration<Query, Body, Answer> {
  summary: string;
  /** By default a GET needs a key that may read, and any other method one that may write. */
  access?: Access;
  query?: Query;
  /** Without it the body is left unread, for a handler that needs the bytes. */
  body?: Body;
  /** For a document that is stored, and must come back whole. */
  keepsUnknownKeys?: boolean;
  /** Without it the answer is 204, or whatever `Response` the handler makes. */
  response?: Answer;
}

export interface Route extends Declaration<z.ZodObject, z.ZodType, z.ZodType> {
  method: Method;
  /** In OpenAPI's form, such as `/v1/runs/{id}`. */
  path: string;
  access: Access;
  respond(context: Context, http: Http): Promise<Response>;
}

type ParameterNames<Line> = Line extends `${string}{${infer Name}}${infer Rest}`
  ? Name | ParameterNames<Rest>
  : never;

interface Call<Line, Query, Body> {
  context: Context;
  params: Record<ParameterNames<Line>, string>;
  query: z.output<Query>;
  body: z.output<Body>;
  http: Http;
}

type Result<Answer> = Answer extends z.ZodType
  ? Promise<z.output<Answer> | Response>
  : Promise<Response> | Promise<void>;

function answer(http: Http, result: unknown): Response {
  if (result instanceof Response) return result;
  if (result === undefined) return http.body(null, 204);
  const text = JSON.stringify(result);
  if (!fitsResponse(text)) throw tooLarge("Ask for less at once, such as a smaller page_size.");
  return http.body(text, 200, { "content-type": "application/json" });
}

/** Declares a route, such as `route("GET /v1/runs/{id}", { summary, response }, handler)`. */
export function route<
  Line extends `${Method} /${string}`,
  Query extends z.ZodObject = z.ZodObject<Record<never, never>>,
  Body extends z.ZodType = z.ZodUndefined,
  Answer extends z.ZodType | undefined = undefined,
>(
  line: Line,
  declaration: Declaration<Query, Body, Answer>,
  handle: (call: Call<Line, Query, Body>) => Result<NoInfer<Answer>>,
): Route {
  const [method, path] = line.split(" ") as [Method, string];
  const { query = z.object({}), body } = declaration;
  return {
    ...declaration,
    method,
    path,
    access: declaration.access ?? (method === "GET" ? "read" : "write"),
    async respond(context, http) {
      const sent = body && (await readJson(http.req));
      const parsed = body && parseOrRefuse(body, sent);
      const call = {
        context,
        http,
        params: http.req.param(),
        query: parseOrRefuse(query, readQuery(http.req, query), "query"),
        body: declaration.keepsUnknownKeys ? withUnknownKeys(parsed, sent) : parsed,
      };
      return answer(http, await handle(call as Call<Line, Query, Body>));
    },
  };
}
