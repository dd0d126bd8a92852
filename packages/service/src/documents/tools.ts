import type { ToolDocument } from "../schemas/tools";
import type { SecretUse } from "../secrets/hosts";
import { defineCollection, type Filed } from "./collection";

export interface ToolEntry extends Filed {
  name: string;
  type: string;
  uses: SecretUse;
}

export const tools = defineCollection<ToolEntry, ToolDocument>("tools");
