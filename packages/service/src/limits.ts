/** With room for the escaping that a Lambda event adds, within its 6 MB. */
export const MAX_BODY_BYTES = 4_000_000;
/** What Lambda lets a function return, less the headers. */
export const MAX_RESPONSE_BYTES = 6_000_000;

/** The room that a body takes in a Lambda's answer, where it is a string inside JSON. */
export const payloadBytes = (text: string) => Buffer.byteLength(JSON.stringify(text));

export function fitsResponse(text: string): boolean {
  // No character takes more than six bytes.
  return text.length * 6 < MAX_RESPONSE_BYTES || payloadBytes(text) <= MAX_RESPONSE_BYTES;
}
