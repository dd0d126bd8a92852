import { testTitle } from "#formats/reports/wording";
import styles from "./results.module.css";

/** The folder gives way first when space is short. */
export function TestName({ test }: { test: { name: string; folder: string[] } }) {
  return (
    <span className={styles.testName} title={testTitle(test)}>
      <bdi className="truncate">{test.name}</bdi>{" "}
      {test.folder.length > 0 && <bdi className="truncate muted small">{test.folder.join(" / ")}</bdi>}
    </span>
  );
}
