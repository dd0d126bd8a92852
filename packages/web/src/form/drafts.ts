import { useState } from "react";
import { canonicalJson, isObject } from "#core/data/json";
import { toastError } from "../ui/toast";
import { goToFirstError } from "./typed";

export interface UnsavedEdit<Value> {
  value: Value;
  /** What was saved when the editing began. */
  base?: Value;
  /** Remarks from whatever wrote it. */
  notes?: string[];
}

const PREFIX = "rehearse.draft.";

export function readDraft<Value>(name: string): UnsavedEdit<Value> | undefined {
  return JSON.parse(localStorage.getItem(PREFIX + name) ?? "null") ?? undefined;
}

export const dropDraft = (name: string) => localStorage.removeItem(PREFIX + name);

export function storeDraft<Value>(name: string, draft: UnsavedEdit<Value>): void {
  localStorage.setItem(PREFIX + name, JSON.stringify(draft));
}

/** The rest of the name of each draft whose name starts so. */
export function draftsUnder(start: string): string[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + start));
  return keys.map((key) => key.slice(PREFIX.length + start.length));
}

export const isSame = (one: unknown, other: unknown) =>
  one === other || canonicalJson(one) === canonicalJson(other);

/** The latest version, with the fields that were edited since `base`. A list counts as one field. */
export function withEdits<Value>(latest: Value, base: Value, edited: Value): Value {
  if (isSame(base, edited)) return latest;
  if (!isObject(latest) || !isObject(base) || !isObject(edited)) return edited;
  const names = Object.keys({ ...edited, ...latest });
  const fields = names.map((name) => [name, withEdits(latest[name], base[name], edited[name])]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** Stops a save until the user has been shown that someone else's came first. */
export class Overtaken extends Error {
  constructor() {
    super("A newer version was saved meanwhile. Save again to add your edits to it.");
  }
}

/** Edits of a saved document, which this browser keeps until they are saved or discarded. */
export function useDraft<Value>(name: string, saved: Value) {
  const [draft, setDraft] = useState(() => readDraft<Value>(name));
  const [isKept, setKept] = useState(true);
  const [round, setRound] = useState(0);
  const [hasTried, setTried] = useState(false);
  function forget() {
    dropDraft(name);
    setDraft(undefined);
  }
  function set(value: Value) {
    if (isSame(value, saved)) return forget();
    const changed = { base: saved, ...draft, value };
    setDraft(changed);
    try {
      storeDraft(name, changed);
    } catch {
      if (isKept)
        toastError(new Error("This browser has no room to keep your edits. Save before you leave."));
      setKept(false);
    }
  }
  function typedSince(sent: Value): UnsavedEdit<Value> | undefined {
    const latest = readDraft<Value>(name);
    return latest && isKept && !isSame(latest.value, sent) ? { value: latest.value } : undefined;
  }
  /** After `sent` was saved. What was typed while it was on its way stays. */
  function settle(sent: Value) {
    const rest = typedSince(sent);
    if (!rest) return forget();
    storeDraft(name, rest);
    setDraft(rest);
  }
  /** After `sent` was created: the editor of the new document opens with what was typed since. */
  async function moveOn(sent: Value, nextName: string, open: () => Promise<void>) {
    const rest = typedSince(sent);
    if (rest) storeDraft(nextName, rest);
    await open();
    forget();
  }
  function discard() {
    forget();
    setTried(false);
    setRound(round + 1);
  }
  function showErrors(): false {
    setTried(true);
    goToFirstError();
    return false;
  }
  return {
    /** A key for the form, so that discarding also clears what fields hold for themselves. */
    round,
    /** Empty fields are errors only once saving has been tried. */
    hasTried,
    showErrors,
    settle,
    moveOn,
    value: draft?.value ?? saved,
    base: draft?.base ?? saved,
    notes: draft?.notes ?? [],
    isDirty: draft !== undefined,
    set,
    discard,
  };
}
