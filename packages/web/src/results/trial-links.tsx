import { Check, type LucideIcon, Minus, TriangleAlert, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { statusAt } from "#core/results/outcomes";
import type { TrialStatus } from "#core/results/trial";
import { type TrialKey, trialId } from "#core/runs/trial-id";
import { grouped } from "#core/text/wording";
import { statusLooks } from "../ui/badge";
import { Button } from "../ui/button";
import styles from "./results.module.css";
import { useTrialSource } from "./trial-source";

const marks: Record<TrialStatus, LucideIcon> = {
  passed: Check,
  failed: X,
  errored: TriangleAlert,
  skipped: Minus,
};

/** The first few of a list, and a button for ten times as many. */
export function useFirstFew<Item>(items: Item[], few: number, noun: string): [Item[], ReactNode] {
  const [limit, setLimit] = useState(few);
  const more = items.length > limit && (
    <Button size="small" variant="ghost" onClick={() => setLimit(limit * 10)}>
      Show more {noun} ({grouped(items.length - limit)})
    </Button>
  );
  return [items.slice(0, limit), more];
}

function TrialChip({
  trial,
  status,
  numbered,
}: {
  trial: TrialKey;
  status?: TrialStatus;
  numbered?: boolean;
}) {
  const { has, Link } = useTrialSource();
  if (!status) return <li className={styles.chip} aria-label="Pending" />;
  const [id, Mark] = [trialId(trial), marks[status]];
  const name = `Trial ${trial.repetition + 1}, ${status}`;
  const face = (
    <>
      <Mark />
      {numbered && <span aria-hidden>{trial.repetition + 1}</span>}
      <span className="visually-hidden">{name}</span>
    </>
  );
  return (
    <li data-tone={statusLooks[status].tone}>
      {has(id) ? (
        <Link id={id} className={styles.chip} title={name}>
          {face}
        </Link>
      ) : (
        <span className={styles.chip} title="This file does not hold its transcript">
          {face}
        </span>
      )}
    </li>
  );
}

type OfTest = Omit<TrialKey, "repetition">;

/** Some trials of a test that ended alike, by number. */
export function TrialChips({
  repetitions,
  status,
  ...test
}: OfTest & { repetitions: number[]; status: TrialStatus }) {
  const [shown, more] = useFirstFew(repetitions, 20, "trials");
  return (
    <ul className={styles.chips} aria-label="Trials">
      {shown.map((repetition) => (
        <TrialChip key={repetition} trial={{ ...test, repetition }} status={status} numbered />
      ))}
      {more && <li>{more}</li>}
    </ul>
  );
}

/** A test's trials in order, from repetition `from` on. */
export function TrialStrip({ outcomes, from = 0, ...test }: OfTest & { outcomes: string; from?: number }) {
  return (
    <ul className={styles.chips} aria-label="Trials">
      {Array.from(outcomes, (_, place) => (
        <TrialChip
          key={from + place}
          trial={{ ...test, repetition: from + place }}
          status={statusAt(outcomes, place)}
        />
      ))}
    </ul>
  );
}
