import { isObject, type JsonObject, valueAt } from "#core/data/json";
import { reportsFailure } from "../unread/endings";
import type { Forbidden } from "../unread/forbidden";
import type { Reader, Reading } from "./reader";
import {
  answered,
  called,
  gap,
  listIn,
  objectIn,
  type Path,
  refused,
  type Step,
  said,
  textIn,
  turnsFrom,
  unknownKind,
  unreadIn,
  without,
} from "./steps";
import { callStep, listSteps } from "./typed-messages";

// The records of Vapi, Retell and LiveKit. The fields are those of each one's Python SDK.

function reading(steps: Step[], about: { id?: string; agentId?: string; variables?: unknown }): Reading {
  const read = turnsFrom(steps);
  return "problems" in read
    ? read
    : { ...read, ...about, variables: isObject(about.variables) ? about.variables : undefined };
}

/** The steps of the list at a dotted path. Fields of an item that are not among `known` are searched. */
function itemSteps(
  record: JsonObject,
  at: string,
  { read, known }: { read(item: JsonObject, path: Path): Step[]; known: ReadonlySet<string> },
  forbidden?: Forbidden,
): Step[] {
  return listIn(valueAt(record, at)).flatMap((given, index) => {
    const [item, path] = [objectIn(given), [...at.split("."), index]];
    const steps = read(item, path);
    // A tool's failure is not the agent's.
    if (steps.some(({ kind }) => kind === "result" || kind === "problem")) return steps;
    return [...steps, ...unreadIn(without(item, known), steps, path, forbidden)];
  });
}

const firstList = (record: JsonObject, paths: string[]) =>
  paths.find((path) => listIn(valueAt(record, path)).length > 0);

const stillGoing = gap("the call had not ended when this was saved");
const endedBy = (reason: string) => gap(`the call ended with "${reason}"`);

const vapiItems = {
  known: new Set([
    "role",
    "message",
    "toolCalls",
    "time",
    "endTime",
    "secondsFromStart",
    "duration",
    "source",
    "metadata",
    "originalMessage",
    "assistantName",
    "assistantId",
  ]),
  read(item: JsonObject, path: Path): Step[] {
    const { role, message, assistantName, toolCalls } = item;
    if (role === "system") return [];
    if (role === "tool_call_result")
      return [answered(item.toolCallId, item.name, item.result ?? item.error, reportsFailure(item), path)];
    const calls = [toolCalls ?? []]
      .flat()
      .map((call, index) => callStep(objectIn(call), [...path, "toolCalls", index]));
    if (role === "user") return [...said("user", message, path), ...calls];
    if (role === "tool_calls" && calls.length > 0) return [...said("agent", message ?? "", path), ...calls];
    if (role !== "bot" && role !== "assistant") return [unknownKind(path, role)];
    const to = textIn(assistantName);
    return [...(to ? [{ kind: "hand-off" as const, to }] : []), ...said("agent", message, path), ...calls];
  },
};

const vapiEvent = ({ message }: JsonObject) =>
  isObject(message) && typeof message.type === "string" && (message.call || message.artifact)
    ? message
    : undefined;

export const vapi: Reader = {
  name: "Vapi",
  fits: (record) =>
    Boolean(vapiEvent(record)) ||
    record.type === "end-of-call-report" ||
    Array.isArray(valueAt(record, "artifact.messages")) ||
    ("orgId" in record && /Call$/.test(String(record.type))) ||
    listIn(record.messages).some(
      (item) => isObject(item) && ("secondsFromStart" in item || (item.role === "bot" && "message" in item)),
    ),
  event(record) {
    const event = vapiEvent(record);
    const id = textIn(valueAt(event, "call.id"));
    const rank = event?.type === "end-of-call-report" ? 2 : Number(Boolean(event?.artifact));
    return id ? { id, rank } : undefined;
  },
  read(record, { forbidden }) {
    const event = vapiEvent(record);
    const own = event ?? record;
    const call = isObject(own.call) ? own.call : own;
    const prefix = event ? "message." : "";
    const at = firstList(record, [`${prefix}artifact.messages`, `${prefix}messages`]);
    const steps = at ? itemSteps(record, at, vapiItems, forbidden) : [];
    const reason = textIn(own.endedReason) ?? "";
    const neverConnected = steps.length === 0 && /failed-to-connect|customer/.test(reason);
    const isOver = own.type === "end-of-call-report" || (!event && (own.status ?? "ended") === "ended");
    const transcript = textIn(own.transcript, valueAt(own, "artifact.transcript"));
    if (!at && transcript)
      steps.push(
        refused(
          [],
          'This Vapi call has no "messages", so its tool calls are not known. Save the whole call.',
        ),
      );
    else if (/error|fail|worker-(shutdown|died)/.test(reason) && !neverConnected) steps.push(endedBy(reason));
    else if (!isOver && steps.length > 0) steps.push(stillGoing);
    const variables = valueAt(call, "assistantOverrides.variableValues");
    return reading(steps, { id: textIn(call.id), agentId: textIn(call.assistantId), variables });
  },
};

const retellItems = {
  known: new Set([
    "role",
    "content",
    "words",
    "metadata",
    "tool_call_id",
    "name",
    "arguments",
    "type",
    "time_sec",
    "digit",
    "thought_signature",
    "former_node_id",
    "former_node_name",
    "new_node_id",
    "new_node_name",
  ]),
  read(item: JsonObject, path: Path): Step[] {
    const { role, content, tool_call_id: id } = item;
    if (role === "agent") return said("agent", content, path);
    if (role === "user" || role === "transfer_target" || role === "sms") return said("user", content, path);
    if (role === "dtmf") return said("user", item.digit, path);
    if (role === "tool_call_invocation") return [called(id, item.name, item.arguments, path)];
    if (role === "tool_call_result") return [answered(id, item.name, content, reportsFailure(item), path)];
    return role === "node_transition" || role === "injected" ? [] : [unknownKind(path, role)];
  },
};

const isRetellCall = (call: unknown) =>
  isObject(call) &&
  ["transcript_with_tool_calls", "transcript_object", "call_status"].some((key) => key in call) &&
  "call_id" in call &&
  !("messages" in call);

export const retell: Reader = {
  name: "Retell",
  fits: (record) => isRetellCall(record) || isRetellCall(record.call),
  event({ call }) {
    const { call_id, call_status } = objectIn(call);
    const id = textIn(call_id);
    return id ? { id, rank: Number(call_status === "ended" || call_status === "error") } : undefined;
  },
  read(record, { forbidden }) {
    const prefix = isRetellCall(record) ? "" : "call.";
    const call = prefix ? objectIn(record.call) : record;
    const woven = (part: string) =>
      firstList(
        record,
        ["", "scrubbed_"].map((form) => `${prefix}${form}${part}transcript_with_tool_calls`),
      );
    const main = woven("") ?? firstList(record, [`${prefix}transcript_object`]);
    const steps = [woven("pre_session_"), main, woven("post_session_")].flatMap((at) =>
      at ? itemSteps(record, at, retellItems, forbidden) : [],
    );
    const reason = textIn(call.disconnection_reason) ?? "";
    const isBroken =
      (call.call_status === "error" || reason.startsWith("error")) && reason !== "error_user_not_joined";
    const isLeftOut =
      call.transcript ||
      (call.call_status === "ended" && call.transcript !== "" && Number(call.duration_ms) > 0);
    if (!main && isLeftOut)
      steps.push(
        refused([], 'This Retell call has no "transcript_with_tool_calls". Save what Get Call gives for it.'),
      );
    else if (isBroken) steps.push(endedBy(reason || "error"));
    else if (main && call.call_status === "ongoing") steps.push(stillGoing);
    else if (main && !woven(""))
      steps.push(gap('the record has no "transcript_with_tool_calls", so it shows no calls'));
    const variables = call.retell_llm_dynamic_variables;
    return reading(steps, { id: textIn(call.call_id), agentId: textIn(call.agent_id), variables });
  },
};

const historyPaths = ["items", "chat_history.items", "chatHistory.items"];
const isHistoryItem = (item: unknown) =>
  /^(message|function_call|agent_handoff|agent_config_update)$/.test(String(objectIn(item).type));

export const liveKit: Reader = {
  name: "LiveKit",
  fits: (record) =>
    !("messages" in record) &&
    historyPaths.some((path) => {
      const items = valueAt(record, path);
      return Array.isArray(items) && (path !== "items" || items.length === 0 || items.some(isHistoryItem));
    }),
  read(record, { forbidden }) {
    const at = firstList(record, historyPaths) ?? "items";
    const steps = listSteps(listIn(valueAt(record, at)), at.split("."), forbidden);
    const isFatal = ({ error }: JsonObject) => Boolean(error) && objectIn(error).recoverable !== true;
    if ([record, ...listIn(record.events).map(objectIn)].some(isFatal))
      steps.push(gap("the session reported an error"));
    return reading(steps, { id: textIn(record.job_id, record.jobId, record.id, record.room) });
  },
};
