import {
  type Answer,
  type AnyParts,
  type Arguments,
  type Line,
  type PagedLine,
  targetOf,
} from "#api/contract";
import type { ErrorBody } from "#api/error-response";
import type { Problem } from "#core/data/problem";

/** Any request that failed. A status of 0 means that no answer came. */
export class RequestError extends Error {
  readonly status: number;
  /** From a 422: each fault, with its path in the body or query. */
  readonly problems: Problem[];

  constructor(status: number, detail: ErrorBody["detail"] | string) {
    const problems = Array.isArray(detail) ? detail : [];
    const reason = typeof detail === "string" ? detail : "message" in detail && detail.message;
    super(reason || problems.map(({ msg }) => msg).join(" "));
    this.status = status;
    this.problems = problems.map(({ loc, msg, ctx }) => ({ path: loc.slice(1), message: msg, facts: ctx }));
  }
}

/** What the server said of the field at `path`, or of anything inside it. */
export function problemAt(error: unknown, ...path: Problem["path"]): string | undefined {
  if (!(error instanceof RequestError)) return undefined;
  const here = error.problems.filter((problem) => path.every((step, index) => problem.path[index] === step));
  return here.map(({ message }) => message).join(" ") || undefined;
}

interface Options {
  /** Sent as it is, to a route that reads its body itself. */
  file?: Blob;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

async function fetchRoute(line: Line, options: AnyParts & Options = {}): Promise<Response> {
  const { method, path } = targetOf(line, options);
  const { file, headers, signal } = options;
  const body = file ?? JSON.stringify(options.body);
  const response = await fetch(path, {
    method,
    signal,
    headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
    body,
  }).catch((error) => {
    throw signal?.aborted ? error : new RequestError(0, "The server did not answer. Is it still running?");
  });
  if (response.ok) return response;
  // A proxy's error page is not ours, and not JSON.
  const refusal: Partial<ErrorBody> = await response.json().catch(() => ({}));
  throw new RequestError(response.status, refusal.detail ?? `The server answered ${response.status}.`);
}

/** The answer is our own server's, so it is not checked. */
const answerOf = async (response: Response) => JSON.parse((await response.text()) || "null");

/** Such as `request("GET /v1/trials/{id}", { params: { id } })`. */
export async function request<At extends Line>(
  line: At,
  ...[options]: Arguments<At, Options>
): Promise<Answer<At>> {
  return answerOf(await fetchRoute(line, options));
}

/** For an answer that is not JSON. */
export async function requestFile<At extends Line>(
  line: At,
  ...[options]: Arguments<At, Options>
): Promise<Blob> {
  return (await fetchRoute(line, options)).blob();
}

/** The page of a list that starts at a cursor. */
export async function requestPage<At extends PagedLine>(
  line: At,
  paging: { page_size: number; cursor?: string },
  options: AnyParts & Options = {},
): Promise<Answer<At> & { next_cursor: string | null }> {
  return answerOf(await fetchRoute(line, { ...options, query: { ...options.query, ...paging } }));
}

/** Every page of a list, in order. */
export async function requestPages<At extends PagedLine>(
  line: At,
  ...[options]: Arguments<At, Options>
): Promise<[Answer<At>, ...Answer<At>[]]> {
  const pageAt = (cursor?: string) => requestPage(line, { page_size: 10_000, cursor }, options);
  let page = await pageAt();
  const pages: [Answer<At>, ...Answer<At>[]] = [page];
  while (page.next_cursor) {
    page = await pageAt(page.next_cursor);
    pages.push(page);
  }
  return pages;
}
