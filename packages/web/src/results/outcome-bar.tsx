import type { Counts } from "#core/results/outcomes";
import { grouped } from "#core/text/wording";
import { tally } from "#formats/reports/wording";
import { statusLooks } from "../ui/badge";
import styles from "./results.module.css";

const statuses = ["passed", "failed", "errored", "skipped"] as const;

interface Outcomes {
  counts: Counts;
  /** With the trials that are still to come. */
  total: number;
}

export function OutcomeBar({ counts, total }: Outcomes) {
  const words = tally(Object.fromEntries(statuses.map((status) => [status, counts[status]])));
  return (
    <span className={styles.bar} role="img" aria-label={`${words}, of ${grouped(total)}`}>
      {statuses
        .filter((status) => counts[status] > 0)
        .map((status) => (
          <span
            key={status}
            data-tone={statusLooks[status].tone}
            style={{ width: `${(100 * counts[status]) / total}%` }}
          />
        ))}
    </span>
  );
}

/** The bar, with its counts in words. */
export function OutcomeLegend({ counts, total }: Outcomes) {
  return (
    <div className={styles.legend}>
      <OutcomeBar counts={counts} total={total} />
      <ul>
        {statuses
          .filter((status) => counts[status] > 0 || status === "passed")
          .map((status) => (
            <li key={status} data-tone={statusLooks[status].tone}>
              {grouped(counts[status])} {status}
            </li>
          ))}
      </ul>
    </div>
  );
}
