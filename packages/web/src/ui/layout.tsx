import { ChevronRight } from "lucide-react";
import { Children, type ReactNode, useId } from "react";
import type { Fact } from "#formats/reports/wording";
import styles from "./layout.module.css";

interface PageProps {
  /** Also the browser tab's title. */
  title: string;
  /** Links to the views above this one, each with a key. */
  crumbs?: ReactNode[];
  /** A line under the title. */
  meta?: ReactNode;
  actions?: ReactNode;
  /** For forms and prose. */
  narrow?: boolean;
  children?: ReactNode;
}

export function Page({ title, crumbs, meta, actions, narrow, children }: PageProps) {
  return (
    <div className={styles.page} data-narrow={narrow || undefined}>
      <title>{`${title} · Rehearse`}</title>
      <div className={styles.top}>
        <div className={styles.titles}>
          {crumbs && (
            <nav className={styles.crumbs} aria-label="Breadcrumb">
              {Children.map(crumbs, (crumb) => (
                <span>
                  <bdi className="truncate">{crumb}</bdi>
                  <ChevronRight />
                </span>
              ))}
            </nav>
          )}
          <h1>
            <bdi>{title}</bdi>
          </h1>
          {meta && <div className={styles.meta}>{meta}</div>}
        </div>
        {actions && <Row>{actions}</Row>}
      </div>
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, description, actions, children }: SectionProps) {
  const id = useId();
  return (
    <section className={styles.section} aria-labelledby={id}>
      <div className={styles.top}>
        <div className={styles.titles}>
          <h2 id={id}>{title}</h2>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions && <Row>{actions}</Row>}
      </div>
      {children}
    </section>
  );
}

/** `gap` is a step of the spacing scale. */
interface Spacing {
  gap?: 1 | 2 | 3 | 4 | 5 | 6;
  children?: ReactNode;
}

export function Stack({ gap = 4, children }: Spacing) {
  return (
    <div className={styles.stack} style={{ gap: `var(--space-${gap})` }}>
      {children}
    </div>
  );
}

/** Wraps when space is short. `spread` pushes its children to the two ends. */
export function Row({ gap = 2, spread, children }: Spacing & { spread?: boolean }) {
  return (
    <div className={styles.row} data-spread={spread || undefined} style={{ gap: `var(--space-${gap})` }}>
      {children}
    </div>
  );
}

/** Equal columns, which stack on a phone. */
export function Columns({ children }: { children: ReactNode }) {
  return <div className={styles.columns}>{children}</div>;
}

export function Card({ children }: { children: ReactNode }) {
  return <div className={styles.card}>{children}</div>;
}

export function Facts({ facts }: { facts: (Fact | [label: string, value: ReactNode])[] }) {
  return (
    <dl className={styles.facts}>
      {facts.map(([label, value], index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd>
            <bdi>{value}</bdi>
          </dd>
        </div>
      ))}
    </dl>
  );
}
