import type { HonoRequest } from "hono";
import type { Expected } from "#service/documents/etags";
import { refusal } from "#service/refusal";

/** A proxy that compresses an answer marks its ETag as weak, and a list gives ETags without quotes. Both count. */
const bare = (etag: string) => etag.trim().replace(/^(?:W\/)?"(.*)"$/, "$1");

/** A condition that cannot be honoured is refused, since its sender counts on it. */
export function expectedBy(request: HonoRequest, isHonoured: boolean): Expected {
  const [match, noneMatch] = [request.header("if-match"), request.header("if-none-match")];
  if (match === undefined && noneMatch === undefined) return undefined;
  const refuse = (message: string) => refusal("bad_request", "unsupported_condition", message);
  if (!isHonoured)
    throw refuse("This route changes no single document, so it takes no If-Match or If-None-Match.");
  if (noneMatch === undefined) return match === "*" ? "any" : match?.split(",").map(bare);
  if (noneMatch === "*" && match === undefined) return "none";
  throw refuse("On a write, If-None-Match must be *, and cannot go with If-Match.");
}
