import type { Turn } from "#core/conversations/conversation";
import { isObject, valueAt } from "#core/data/json";
import { firstNewMessage, speakerOf } from "#formats/unread/messages";
import { isReasoning } from "#formats/unread/names";

/** A value in a reply, with the dotted path that leads to just it. */
export interface Found {
  value: unknown;
  path: string;
  /** It stands in a list that repeats the conversation. */
  inConversation?: boolean;
}

function childOf(parent: Found, key: string | number): Found {
  const path = [parent.path, key].filter((part) => part !== "").join(".");
  return { ...parent, path, value: key === "" ? parent.value : valueAt(parent.value, String(key)) };
}

/** A list's items. Any other value is a list of itself. */
export function itemsOf(found: Found): Found[] {
  return Array.isArray(found.value) ? found.value.map((_item, index) => childOf(found, index)) : [found];
}

/**
 * What a dotted path leads to. `*` is each item of a list and `-1` is its last. In a list of messages both are the
 * agent's new ones, since one answer may take several messages and the list may repeat the old.
 */
export function pick(from: Found, path: string, conversation: Turn[]): Found[] {
  const step = /(?:^|\.)(\*|-1)(?:\.|$)/.exec(path);
  const found = childOf(from, step ? path.slice(0, step.index) : path);
  if (!step) return found.value === undefined || found.value === null ? [] : [found];
  if (!Array.isArray(found.value)) return [];

  const start = firstNewMessage(found.value, conversation);
  const inConversation = from.inConversation || start !== undefined;
  const items = itemsOf({ ...found, inConversation });
  const isChat = start !== undefined || items.some(({ value }) => speakerOf(value, true) === "agent");
  const chosen = isChat
    ? items.slice(start).filter(({ value }) => (speakerOf(value, true) ?? "agent") === "agent")
    : items.slice(step[1] === "*" ? 0 : -1);
  const rest = path.slice(step.index + step[0].length);
  return chosen.flatMap((item) => (isReasoning(item.value) ? [] : pick(item, rest, conversation)));
}

/** The texts in what a path led to: a text, a list of texts, or a message's parts. */
export function textsIn(found: Found, isToken: boolean): (Found & { value: string })[] {
  return itemsOf(found).flatMap((item) => {
    const isPart = isObject(item.value) && !isReasoning(item.value);
    const text = isPart ? childOf(item, "text") : item;
    // A server that guesses each token's type sends the 7 of "order 7" as a number.
    const isText = typeof text.value === "string" || (isToken && typeof text.value === "number");
    return isText ? [{ ...text, value: String(text.value) }] : [];
  });
}
