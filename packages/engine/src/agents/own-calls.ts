import * as z from "zod";
import type { ToolCall } from "#core/conversations/conversation";
import { isObject, parseJson, textOf } from "#core/data/json";
import { argumentsIn, nameIn, nestedCalls, unreadArguments } from "#formats/unread/calls";
import { reportsFailure } from "#formats/unread/endings";
import type { Forbidden } from "#formats/unread/forbidden";

const anything = z.unknown().optional();

/** Ours, OpenAI's, Anthropic's, LangChain's and the AI SDK's spellings of a call. */
const callSchema = z.looseObject({
  id: z.coerce.string().nullish(),
  function: z.looseObject({ name: z.string(), arguments: anything }).optional(),
  result: anything,
  output: anything,
  error: anything,
  is_error: z.boolean().nullish(),
});
const callsSchema = z.array(callSchema);

/** The calls that the user's own agent listed. Those that `ran` keep their results. */
export function readCalls(
  listed: unknown[],
  ran: boolean,
  forbidden: Forbidden,
): ToolCall[] | { flaw: string; remedy?: string } {
  const notCalls = { flaw: "its tool calls are not a list of {name, arguments}" };
  const written = callsSchema.safeParse(listed).data;
  if (!written) return notCalls;
  const calls: ToolCall[] = [];
  for (const call of written) {
    const name = call.function?.name ?? nameIn(call);
    if (!name) return notCalls;
    const given = argumentsIn(call.function ?? {}) ?? argumentsIn(call);
    const unread = given === undefined && unreadArguments(call, forbidden.byArguments(name));
    if (unread) {
      const flaw = `its call to ${name} has no "arguments", and might hold them at "${unread}"`;
      return {
        flaw,
        remedy: 'Have the agent give a call\'s arguments under "arguments", and its notes under "metadata".',
      };
    }
    const nested = nestedCalls(call);
    if (nested) return { flaw: `its call to ${name} might hold further calls at "${nested}"` };
    calls.push({
      id: call.id ?? "",
      name,
      arguments: textOf(given ?? ""),
      result: ran ? resultOf(call) : undefined,
    });
  }
  return calls;
}

function resultOf(call: z.infer<typeof callSchema>): ToolCall["result"] {
  const value = call.result ?? call.output ?? (call.error || undefined);
  const failed = call.is_error ?? reportsFailure(call);
  if (value === undefined && !failed) return undefined;
  return { value: textOf(value ?? ""), is_error: failed, source: "reported" };
}

const text = z
  .string()
  .nullish()
  .transform((given) => given ?? "");
const fragmentSchema = z.looseObject({
  index: z.number(),
  id: text,
  function: z.looseObject({ name: text, arguments: text }),
});

type Fragment = z.infer<typeof fragmentSchema>;

/** Adds a fragment to a call, unless it starts another. */
function extend(call: Fragment, { id, function: { name, arguments: piece } }: Fragment): boolean {
  const sofar = call.function;
  const isSame = id === "" ? !isObject(parseJson(sofar.arguments)) : id === call.id;
  if (name !== "" && name !== sofar.name) {
    if (!isSame || sofar.arguments !== "" || call.id === "") return false;
    sofar.name += name;
  } else if (name !== "" && !isSame) return false;
  sofar.arguments += piece;
  return true;
}

/** OpenAI streams a call in fragments that share an index. Some servers repeat or split the name, and some give all calls one index. */
export function joinFragments(items: unknown[]): unknown[] {
  const calls: unknown[] = [];
  const open = new Map<number, Fragment>();
  for (const item of items) {
    const fragment = fragmentSchema.safeParse(item).data;
    const earlier = fragment && open.get(fragment.index);
    if (earlier && extend(earlier, fragment)) continue;
    calls.push(fragment ?? item);
    if (fragment) open.set(fragment.index, fragment);
  }
  return calls;
}
