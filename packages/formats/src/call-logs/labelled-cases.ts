import * as z from "zod";
import { type Case, replyCase } from "#core/calibration/cases";
import type { Turn } from "#core/conversations/conversation";
import type { Problem } from "#core/data/problem";
import { readOpenAiMessages } from "./read-messages";

const label = { criterion: z.string().trim().min(1), pass: z.boolean() };

/** A reply with one label beside it, or several by name. */
export const labelledReplySchema = z
  .object({
    id: z.union([z.string(), z.number()]).optional(),
    context: z.union([z.string(), z.array(z.string())]).optional(),
    messages: z.array(z.unknown()).optional(),
    reply: z.string(),
    criterion: label.criterion.optional(),
    pass: label.pass.optional(),
    labels: z.record(z.string(), z.object(label)).optional(),
  })
  .refine(
    ({ criterion, pass, labels = {} }) =>
      criterion === undefined && pass === undefined
        ? Object.keys(labels).length > 0
        : criterion !== undefined && pass !== undefined,
    'A labelled reply needs both "criterion" and "pass", or "labels" that hold them',
  );
export type LabelledReply = z.infer<typeof labelledReplySchema>;

/** The judge meets the passages as an agent would have: as what a tool gave it. */
function contextTurns(context: LabelledReply["context"]): Turn[] {
  const value = [context ?? []].flat().join("\n\n");
  const result = { value, is_error: false, source: "reported" as const };
  return value
    ? [{ role: "agent", text: "", calls: [{ id: "context", name: "context", arguments: "{}", result }] }]
    : [];
}

/** `fallbackId` names a reply that has no id of its own. */
export function labelledCases(
  item: LabelledReply,
  fallbackId: string,
): { cases: Case[] } | { problems: Problem[] } {
  const read = item.messages?.length ? readOpenAiMessages(item.messages) : { turns: [] };
  if ("problems" in read) {
    return { problems: read.problems.map(({ path, message }) => ({ path: ["messages", ...path], message })) };
  }
  const history = [...read.turns, ...contextTurns(item.context)];
  const id = String(item.id ?? fallbackId);
  const labels = Object.entries(item.labels ?? {}).map(([name, given]) => ({
    name: `${id}: ${name}`,
    ...given,
  }));
  if (item.criterion !== undefined)
    labels.unshift({ name: id, criterion: item.criterion, pass: item.pass === true });
  return {
    cases: labels.map(({ name, criterion, pass }) =>
      replyCase(
        { name, type: "llm", success_condition: criterion },
        history,
        item.reply,
        pass ? "passed" : "failed",
      ),
    ),
  };
}
