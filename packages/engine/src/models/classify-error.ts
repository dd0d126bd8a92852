import type { ErrorBody } from "../error-body";
import type { FaultKind } from "../fault";

const filtered = /content[_ ](filter|policy|management)|moderation|invalid_prompt/i;
const outOfCredit =
  /insufficient_quota|billing_hard_limit|credit.balance.(is too low|exhausted)|(spend|usage)_limit_(exceeded|reached)/i;
const wrongKey = /invalid_api_key|API key not valid|pass a valid API key/i;
const noSuchModel = /model_not_found|\b(invalid|unknown) model\b(?! (param|output|input))/i;
const tooLong = /context[_ ](length|size|window)|maximum model length|prompt is too long|request too large/i;
const aboutFormat = /response.?format|text\.format|json.?(schema|object|mode)|structured output/i;
/** llama.cpp's words for output that its chat format cannot parse. That may be its own fault as well as the model's. */
const unparsed = /failed to parse input at pos/i;

/** Groq and Ollama check a model's call themselves, and answer with an error in its place. */
export function isBadCall({ labels, message }: ErrorBody): boolean {
  return (
    /\btool_use_failed\b/.test(labels) || /error parsing tool call|tool call validation failed/i.test(message)
  );
}

/**
 * Providers agree on little but the status, so the words of an error count too. Gemini's ordinary rate limit also
 * speaks of an exceeded quota, which is why only OpenAI's code for one is taken as final.
 */
export function classifyError(status: number, error: ErrorBody, askedForFormat: boolean): FaultKind {
  const words = `${error.labels} ${error.message}`;
  // These quote the model, whose words could match any pattern below. A retry would hide how often it goes wrong.
  if (isBadCall(error)) return "bad_call";
  if (unparsed.test(words) || /\boutput_parse_failed\b/.test(error.labels)) return "unread";
  if (status === 402 || outOfCredit.test(words)) return "no_quota";
  if (status === 401 || wrongKey.test(words)) return "bad_key";
  // OpenAI answers 429 to a request that is larger than a whole minute's allowance, and always will.
  if (status === 429) return /request too large/i.test(words) ? "rejected" : "rate_limit";
  if (filtered.test(words)) return "content_filter";
  if (status === 413 || tooLong.test(words)) return "context";
  if (askedForFormat && aboutFormat.test(words)) return "format";
  if (status >= 500 || status === 408 || status === 409) return "server_error";
  if (status === 404 || noSuchModel.test(words)) return "unknown_model";
  if (status === 403) return "bad_key";
  // Some servers refuse a schema without saying so. If that was not the cause, the plain request will show it.
  return askedForFormat ? "format" : "rejected";
}
