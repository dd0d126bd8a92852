import type { Services } from "#pipeline/ports";
import type { VariableDocument } from "../schemas/variables";
import { defineCollection, type Filed } from "./collection";

export interface VariableEntry extends Filed {
  label: string;
  type: string;
  environments: string[];
}

export const variables = defineCollection<VariableEntry, VariableDocument>("environment-variables");

export async function loadVariables(services: Services): Promise<VariableDocument[]> {
  const loaded = await variables(services).load((entries) => [...entries.values()]);
  return loaded.map(({ document }) => document);
}
