import * as z from "zod";
import { checkKinds } from "../../checks/schema";
import { explainUnknownKey } from "../../data/explain-issues";
import { isObject } from "../../data/json";
import type { Problem } from "../../data/problem";
import { formOf, knownKeys, partOf, type Schema } from "../../data/schema-form";
import { nearestName } from "../../text/suggest";
import { testSchema } from "../schema";

function slipsIn(schema: Schema, value: unknown, path: Problem["path"]): Problem[] {
  if (typeof value !== "object" || value === null) return [];
  const form = formOf(schema, value);
  const known = knownKeys(form);
  return Object.entries(value).flatMap(([key, inner]) => {
    const here = [...path, Array.isArray(value) ? Number(key) : key];
    const part = partOf(form, key);
    if (part) return slipsIn(part, inner, here);
    const dropsKey = form instanceof z.ZodObject && !form.def.catchall && inner !== null;
    const meant =
      dropsKey &&
      nearestName(
        key,
        known.filter((one) => !(one in value)),
      );
    return meant ? [{ path: here, message: explainUnknownKey(key, [meant]) }] : [];
  });
}

/** For a test in ElevenLabs' form, which may have keys that we do not know: those that were plainly meant for us. */
export function findSlips(test: unknown): Problem[] {
  const misplaced = isObject(test) ? checkKinds.filter((kind) => kind in test) : [];
  return [
    ...misplaced.map((kind) => ({ path: [kind], message: `"${kind}" is a check. Write it under "checks".` })),
    ...slipsIn(testSchema, test, []),
  ];
}
