import * as z from "zod";
import { argumentsSchema } from "#core/checks/schema";
import { explainIssues, explainUnknownKey } from "#core/data/explain-issues";
import { isObject, type JsonObject } from "#core/data/json";
import type { Problem } from "#core/data/problem";
import { alternativesOf, formOf, knownKeys, partOf, requiredKeys, type Schema } from "#core/data/schema-form";
import { variablesSchema } from "#core/tests/schema";
import { nearestName } from "#core/text/suggest";
import type { Path, Written } from "./written";

export interface Conformed {
  /** With misspelt keys corrected and unknown ones dropped, so that later checks can still run. */
  value: unknown;
  /** Whether the corrected value fits the schema, and where it does not. */
  fits: boolean;
  misfits: Path[];
  problems: Problem[];
}

/**
 * Holds what a user typed to a schema. It is stricter than zod, which drops unknown keys in silence.
 * It is also kinder: a number is text where text is wanted, and an optional key that is left empty is absent.
 * In a document of ElevenLabs' (`isWire`), a key that we do not know is kept, unless it looks like a slip.
 */
export function conform(schema: Schema, written: Written, { isWire = false } = {}): Conformed {
  const misspelt: Problem[] = [];

  function visit(wanted: Schema, value: unknown, path: Path): unknown {
    const form = formOf(wanted, value);
    if (Array.isArray(value)) return value.map((item, index) => visitPart(form, item, [...path, index]));
    if (isObject(value)) return visitObject(wanted, correctKeys(form, value, path), path);
    const isText = form instanceof z.ZodString && (typeof value === "number" || typeof value === "boolean");
    return isText ? (written.spellingAt(path) ?? String(value)) : value;
  }

  function visitObject(wanted: Schema, object: JsonObject, path: Path): JsonObject {
    const form = formOf(wanted, object);
    const entries = Object.entries(object).flatMap(([key, value]) => {
      const part = partOf(form, key);
      if (!part && dropsUnknownKeys(form) && (!isWire || isStrict(form))) {
        misspelt.push({ path: [...path, key], message: explainStrayKey(key, wanted, form) });
        return [];
      }
      if (value === null && part instanceof z.ZodOptional && !part.safeParse(null).success) return [];
      return [[key, visitPart(form, value, [...path, key])]];
    });
    return Object.fromEntries(entries);
  }

  function visitPart(form: Schema, value: unknown, path: Path): unknown {
    if (form === variablesSchema && typeof value === "number") {
      // Variables end up in text, where 1.10 is not 1.1.
      const spelling = written.spellingAt(path) ?? String(value);
      return spelling === String(value) ? value : spelling;
    }
    if (form === argumentsSchema) refuseBlanks(value, path);
    const part = partOf(form, path.at(-1) ?? "");
    return part && !(part instanceof z.ZodUnknown) ? visit(part, value, path) : value;
  }

  /** An argument with no value would be null, which no ordinary call matches. */
  function refuseBlanks(value: unknown, path: Path): void {
    if (value === null && written.spellingAt(path) === "") {
      const message = `"${path.at(-1)}" has no value. Give it one, or write {any: true} or null. Text with a comma needs quotes.`;
      misspelt.push({ path, message });
    }
    if (isObject(value))
      for (const [key, inner] of Object.entries(value)) refuseBlanks(inner, [...path, key]);
  }

  function correctKeys(form: Schema, object: JsonObject, path: Path): JsonObject {
    if (Object.keys(object).every((key) => partOf(form, key))) return object;
    const known = knownKeys(form);
    const absent = known.filter((key) => !(key in object));
    const entries = Object.entries(object).map(([key, value]) => {
      // Where other keys are allowed, only a slip of the finger is taken for a misspelling.
      const mostEdits = dropsUnknownKeys(form) ? undefined : 2;
      const meant = known.includes(key) ? undefined : nearestName(key, absent, mostEdits);
      if (!meant) return [key, value];
      misspelt.push({ path: [...path, key], message: explainUnknownKey(key, [meant]) });
      return [meant, value];
    });
    return Object.fromEntries(entries);
  }

  const value = visit(schema, written.value, []);
  const misfits = explainIssues(schema, value);
  return {
    value,
    fits: misfits.length === 0,
    misfits: misfits.map(({ path }) => path),
    problems: [...misspelt, ...misfits],
  };
}

/** The key may be a known one that makes the mapping a second thing, such as another kind of check. */
function explainStrayKey(key: string, wanted: Schema, form: Schema): string {
  const kindOf = (one: Schema) => (one instanceof z.ZodObject ? requiredKeys(one)[0] : undefined);
  if (!alternativesOf(wanted).some((one) => kindOf(one) === key))
    return explainUnknownKey(key, knownKeys(form));
  return `"${key}" cannot go with "${kindOf(form)}". Make each an item of its own in the list.`;
}

function dropsUnknownKeys(form: Schema): boolean {
  return form instanceof z.ZodObject && !(form.def.catchall instanceof z.ZodUnknown);
}

const isStrict = (form: Schema) => form instanceof z.ZodObject && form.def.catchall !== undefined;
