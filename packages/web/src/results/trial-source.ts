import { type ComponentProps, type ComponentType, createContext, use } from "react";
import type { Transcript } from "#core/results/trial";

/** Where the views of a run find its trials: on the server, or in the HTML report's own file. */
export interface TrialSource {
  has(id: string): boolean;
  /** Undefined until it has loaded. */
  useTranscript(id: string): Transcript | undefined;
  Link: ComponentType<{ id: string } & Pick<ComponentProps<"a">, "className" | "title" | "children">>;
}

export const TrialSourceContext = createContext<TrialSource | undefined>(undefined);

export function useTrialSource(): TrialSource {
  const source = use(TrialSourceContext);
  if (!source) throw new Error("Results need a TrialSourceContext around them.");
  return source;
}
