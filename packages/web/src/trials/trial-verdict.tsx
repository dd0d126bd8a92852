import type { ReactNode } from "react";
import type { TrialSummary } from "#core/results/report";
import type { Transcript } from "#core/results/trial";
import type { Fact } from "#formats/reports/wording";
import { VerdictPanel } from "../results/verdict-panel";
import { statusLooks } from "../ui/badge";

interface TrialVerdictProps {
  trial: Pick<TrialSummary, "status" | "reason" | "blame"> & Partial<Pick<Transcript, "cause" | "checks">>;
  children?: ReactNode;
}

export function TrialVerdict({
  trial: { status, reason, blame, cause, checks },
  children,
}: TrialVerdictProps) {
  const fault = `The ${blame === "setup" ? "set-up" : blame}. The trial counts as neither a pass nor a failure.`;
  const facts: Fact[] = blame ? [["At fault", fault]] : [];
  // A failed check tells its own particulars, beside the turn that it is about.
  const title = status === "failed" && checks?.some((check) => check.status === "failed") && cause?.title;
  return (
    <VerdictPanel look={statusLooks[status]} reason={title || reason} facts={facts}>
      {children}
    </VerdictPanel>
  );
}
