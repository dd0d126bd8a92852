import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import type { Fact } from "#formats/reports/wording";
import type { StatusLook } from "../ui/badge";
import { Facts } from "../ui/layout";
import styles from "./verdict-panel.module.css";

export interface Figure {
  label: string;
  value: ReactNode;
  detail?: string;
}

interface PanelProps {
  look: StatusLook;
  reason: string;
  figures?: Figure[];
  facts?: Fact[];
  /** Stands beside the verdict. */
  children?: ReactNode;
}

/** The answer first, then what it rests on. */
export function VerdictPanel({
  look: { tone, icon: Icon, word },
  reason,
  figures,
  facts = [],
  children,
}: PanelProps) {
  return (
    <section className={styles.panel} aria-label="Verdict">
      <div className={styles.head}>
        <div className={styles.verdict} data-tone={tone}>
          <span>
            <Icon className={Icon === LoaderCircle ? "spin" : undefined} />
          </span>
          <div>
            <h2>{word}</h2>
            <p>
              <bdi>{reason}</bdi>
            </p>
          </div>
        </div>
        {children && <div className={styles.beside}>{children}</div>}
      </div>
      {figures && (
        <dl className={styles.figures}>
          {figures.map(({ label, value, detail }) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd className={styles.value}>{value}</dd>
              {detail && <dd>{detail}</dd>}
            </div>
          ))}
        </dl>
      )}
      {facts.length > 0 && (
        <div className={styles.facts}>
          <Facts facts={facts} />
        </div>
      )}
    </section>
  );
}
