import type { Verdict } from "#core/results/outcomes";
import type { Report } from "#core/results/report";
import { counted, oneLine } from "#core/text/wording";
import { verdictReason } from "#formats/reports/verdict-wording";
import { score } from "#formats/reports/wording";
import { queueDelivery } from "#pipeline/deliveries";
import type { Services } from "#pipeline/ports";
import type { Run } from "#pipeline/runs";

/** GitHub's limit. */
const LONGEST_DESCRIPTION = 140;

const states: Record<Verdict, string> = { passed: "success", failed: "failure", inconclusive: "error" };

/** Pending without a report, and the verdict with one. */
export async function queueCommitStatus(
  services: Services,
  { run, report, publicUrl }: { run: Run; report?: Report; publicUrl?: string },
): Promise<void> {
  const target = run.origin.commit_status;
  if (!target) return;
  const status = {
    state: report ? states[report.verdict] : "pending",
    description: report
      ? oneLine(`${score(report.totals)} graded trials passed. ${verdictReason(report)}`, LONGEST_DESCRIPTION)
      : `Running ${counted(run.tests, "test")}.`,
    context: target.context,
    target_url: publicUrl && `${publicUrl}/runs/${run.id}`,
  };
  await queueDelivery(services, {
    run_id: run.id,
    to: { event: report ? "github.verdict" : "github.pending", token_secret: target.token_secret },
    url: target.url,
    body: JSON.stringify(status),
  });
}
