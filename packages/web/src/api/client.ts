import type { ErrorBody } from "#api/error-response";

export type Path = (string | number)[];

/** Any request that failed. A status of 0 means that no answer came. */
export class RequestError extends Error {
  readonly status: number;
  /** From a 422: each fault, with its path in the body or query. */
  readonly problems: { path: Path; message: string }[];

  constructor(status: number, detail: ErrorBody["detail"] | string) {
    const problems = Array.isArray(detail) ? detail : [];
    const reason = typeof detail === "string" ? detail : "message" in detail && detail.message;
    super(reason || problems.map(({ msg }) => msg).join(" "));
    this.status = status;
    this.problems = problems.map(({ loc, msg }) => ({ path: loc.slice(1), message: msg }));
  }
}

/** What the server said of the field at `path`, or of anything inside it. */
export function problemAt(error: unknown, ...path: Path): string | undefined {
  if (!(error instanceof RequestError)) return undefined;
  const here = error.problems.filter((problem) => path.every((step, index) => problem.path[index] === step));
  return here.map(({ message }) => message).join(" ") || undefined;
}

type Line = `${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} /${string}`;
type QueryValue = string | number | boolean | null | undefined;

export interface RequestOptions {
  /** Values for the `{names}` in the path. */
  params?: Record<string, string>;
  /** Null and undefined are left out, and a list repeats its key. */
  query?: Record<string, QueryValue | QueryValue[]>;
  /** Sent as JSON, unless it is a file. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

function urlOf(path: string, { params = {}, query = {} }: RequestOptions): string {
  const filled = path.replace(/\{(\w+)\}/g, (_whole, name) => encodeURIComponent(params[name] ?? ""));
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values].flat().flatMap((value) => (value == null ? [] : [[key, String(value)]])),
  );
  return pairs.length > 0 ? `${filled}?${new URLSearchParams(pairs)}` : filled;
}

/** The response, for an answer that is not JSON. */
export async function send(line: Line, options: RequestOptions = {}): Promise<Response> {
  const [method, path = ""] = line.split(" ");
  const { body, headers, signal } = options;
  const response = await fetch(urlOf(path, options), {
    method,
    signal,
    headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch((error) => {
    throw signal?.aborted ? error : new RequestError(0, "The server did not answer. Is it still running?");
  });
  if (response.ok) return response;
  // A proxy's error page is not ours, and not JSON.
  const refusal: Partial<ErrorBody> = await response.json().catch(() => ({}));
  throw new RequestError(response.status, refusal.detail ?? `The server answered ${response.status}.`);
}

/** Such as `request<Folder>("GET /v1/folders/{id}", { params: { id } })`, with a type that the API exports. */
export async function request<Answer = void>(line: Line, options?: RequestOptions): Promise<Answer> {
  return JSON.parse((await (await send(line, options)).text()) || "null");
}

/** Every page of a list, in order. */
export async function requestPages<Page extends { next_cursor: string | null }>(
  line: Line,
  options: RequestOptions = {},
): Promise<[Page, ...Page[]]> {
  const pageAt = (cursor?: string) =>
    request<Page>(line, { ...options, query: { page_size: 10_000, ...options.query, cursor } });
  let page = await pageAt();
  const pages: [Page, ...Page[]] = [page];
  while (page.next_cursor) {
    page = await pageAt(page.next_cursor);
    pages.push(page);
  }
  return pages;
}
