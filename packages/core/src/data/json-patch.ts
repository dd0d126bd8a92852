import { isObject } from "./json";

export interface PatchOperation {
  op: "add" | "remove" | "replace" | "move" | "copy" | "test";
  path: string;
  from?: string;
  value?: unknown;
}

const MOST_COPIED = 2 ** 23;

/** Applies a JSON Patch (RFC 6902) in place, but for its tests. Undefined if a path leads nowhere, or it copies too much. */
export function applyPatch(document: unknown, operations: PatchOperation[]): unknown {
  let copied = 0;
  const root = { "": document };
  const locate = (pointer: string) => {
    const keys = pointer.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const key = keys.pop() ?? "";
    const holder = keys.reduce<unknown>(own, root);
    return { holder, key, value: own(holder, key) };
  };

  for (const { op, path, from = path, value: given } of operations) {
    if (op === "test") continue;
    const source = locate(from);
    if (op !== "add" && op !== "replace" && source.value === undefined) return undefined;
    if (op === "move" || op === "remove") {
      if (Array.isArray(source.holder)) source.holder.splice(Number(source.key), 1);
      else Reflect.deleteProperty(Object(source.holder), source.key);
    }
    if (op === "remove") continue;
    // A few copies of the whole into itself would fill the memory.
    if (op === "copy") copied += JSON.stringify(source.value).length;
    if (copied > MOST_COPIED) return undefined;
    const value = op === "copy" ? structuredClone(source.value) : op === "move" ? source.value : given;
    const { holder, key } = locate(path);
    if (Array.isArray(holder))
      holder.splice(key === "-" ? holder.length : Number(key), op === "replace" ? 1 : 0, value);
    else if (isObject(holder))
      Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
    else return undefined;
  }
  return root[""];
}

function own(holder: unknown, key: string): unknown {
  return typeof holder === "object" && holder && Object.hasOwn(holder, key)
    ? Reflect.get(holder, key)
    : undefined;
}
