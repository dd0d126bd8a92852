import { ArrowRight } from "lucide-react";
import type { Report, TestCluster } from "#core/results/report";
import { trialId } from "#core/runs/trial-id";
import { exampleFacts } from "#formats/reports/wording";
import { Facts } from "../ui/layout";
import styles from "./results.module.css";
import { useTrialSource } from "./trial-source";

/** What went wrong in the first trial of a test's cluster. */
export function ClusterExample({
  report,
  test,
  share,
}: {
  report: Report;
  test: number;
  share: TestCluster;
}) {
  const { has, useTranscript, Link } = useTrialSource();
  const id = trialId({ run: report.run_id, test, repetition: share.repetitions[0] ?? 0 });
  const transcript = useTranscript(id);
  const [cluster, tested] = [report.clusters.find((one) => one.id === share.id), report.tests[test]];
  if (!cluster || !tested) return null;
  const example = transcript && { trial_id: id, ...transcript };
  return (
    <div className={styles.example}>
      <Facts facts={exampleFacts({ cluster, test: tested, reason: share.reason, example })} />
      {has(id) && share.status !== "skipped" && (
        <Link id={id}>
          Read the transcript <ArrowRight />
        </Link>
      )}
    </div>
  );
}
