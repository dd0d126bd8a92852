import { isObject, MAX_NESTING, nestsDeeperThan, parseJson, textOf } from "#core/data/json";

export interface ErrorBody {
  message: string;
  /** The error's `code`, `type` and `status`, joined. Servers disagree on which holds the name. */
  labels: string;
}

/** Reads OpenAI's `{error: {...}}`, Gemini's list of those, vLLM's flat object, FastAPI's `detail`, or plain text. */
export function readErrorBody(text: string): ErrorBody {
  const parsed = parseJson(text);
  const body: unknown = Array.isArray(parsed) ? parsed[0] : parsed;
  if (!isObject(body) || nestsDeeperThan(body, MAX_NESTING)) return { message: text, labels: "" };
  const error = body.error ?? body.detail ?? body;
  if (!isObject(error)) return { message: [textOf(error), body.message ?? []].flat().join(": "), labels: "" };
  const labels = [error.code, error.type, error.status].filter((label) => typeof label === "string");
  // OpenRouter says only "Provider returned error", and keeps that error here. Groq keeps the model's output.
  const raw = isObject(error.metadata) ? error.metadata.raw : undefined;
  const inner = raw ? readErrorBody(textOf(raw)) : undefined;
  const messages = [error.message ?? error, inner && `(${inner.message})`, error.failed_generation].filter(
    Boolean,
  );
  return {
    message: messages.map(textOf).join(" "),
    labels: [...labels, inner?.labels ?? []].flat().join(" "),
  };
}
