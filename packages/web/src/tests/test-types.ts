import { Folder, type LucideIcon, MessageSquare, MessagesSquare, Wrench } from "lucide-react";
import type { TestType } from "#core/tests/schema";

export const testTypes: { value: TestType; label: string; icon: LucideIcon; hint: string }[] = [
  { value: "llm", label: "Next reply", icon: MessageSquare, hint: "what it says next" },
  { value: "tool", label: "Tool call", icon: Wrench, hint: "which tool it calls, and how" },
  { value: "simulation", label: "Simulation", icon: MessagesSquare, hint: "a whole conversation" },
];

export function lookOf(type: TestType | "folder"): { label: string; icon: LucideIcon } {
  return testTypes.find(({ value }) => value === type) ?? { label: "Folder", icon: Folder };
}
