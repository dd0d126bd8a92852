import * as z from "zod";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

const unitMs = { s: 1000, m: 60_000, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

const rule = "must be a whole number with one of the units s, m (minutes), h, d or w, such as 30d";

/** Such as `30d`, read as milliseconds. A bare number is refused, since a wrong guess at its unit would lose data. */
export const ageSchema = z
  .string(rule)
  .regex(/^\d{1,6}[smhdw]$/, rule)
  .transform((text) => Number.parseInt(text, 10) * unitMs[text.at(-1) as keyof typeof unitMs]);
