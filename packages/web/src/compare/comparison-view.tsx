import { ArrowRight } from "lucide-react";
import type { ClusterChange, ComparedRun, Comparison } from "#core/comparisons/comparison";
import { totalTokens } from "#core/results/trial";
import { counted, grouped, percent } from "#core/text/wording";
import { comparisonFacts, comparisonReason, signed } from "#formats/reports/comparison-wording";
import { duration } from "#formats/reports/wording";
import { IntervalPlot } from "../results/interval";
import { useFirstFew } from "../results/trial-links";
import { type Figure, VerdictPanel } from "../results/verdict-panel";
import { Badge } from "../ui/badge";
import { Row, Section } from "../ui/layout";
import { type Column, Table } from "../ui/table";
import { changeLooks } from "./change-looks";
import styles from "./compare.module.css";
import { SettingDiff } from "./setting-changes";
import { ChangeAxis, TestChanges } from "./test-changes";

/** The facts that this view shows in other ways. */
const shownElsewhere = new Set(["Runs", "Changed", "Pass rate", "Tokens", "Latency"]);

const measures: [label: string, (run: ComparedRun) => string | false | null | undefined][] = [
  ["Paired pass rate", ({ pass_rate: rate }) => rate !== null && percent(rate)],
  ["Trials", ({ trials }) => grouped(trials)],
  ["Median reply", ({ latency_ms: latency }) => latency && duration(latency.median)],
  [
    "Tokens a trial",
    ({ tokens, trials }) =>
      tokens && totalTokens(tokens) > 0 && grouped(Math.round(totalTokens(tokens) / trials)),
  ],
];

function Pair({ earlier, later }: { earlier: string; later: string }) {
  return (
    <span className={styles.pair}>
      <span className="muted">{earlier}</span>
      <ArrowRight role="img" aria-label="to" />
      {later}
    </span>
  );
}

function sideBySide({ before, after }: Comparison): Figure[] {
  return measures
    .filter(([, measure]) => measure(before) || measure(after))
    .map(([label, measure]) => ({
      label,
      value: <Pair key={label} earlier={measure(before) || "–"} later={measure(after) || "–"} />,
    }));
}

function SuiteChange({
  suite: { difference, interval, verdict },
}: {
  suite: NonNullable<Comparison["suite"]>;
}) {
  const reach = [10, 25, 50].find((points) => interval.every((end) => Math.abs(end) * 100 < points)) ?? 100;
  return (
    <div className={styles.suite}>
      <p>
        <strong>{signed(difference)} points</strong>{" "}
        <span className="muted small">95% interval {interval.map(signed).join(" to ")}</span>
      </p>
      <IntervalPlot
        value={difference}
        interval={interval}
        range={[-reach / 100, reach / 100]}
        reference={0}
        tone={changeLooks[verdict].tone}
      />
      <ChangeAxis reach={reach} />
    </div>
  );
}

const clusterTones = { new: "bad", persisting: "neutral", gone: "good" } as const;

const clusterColumns: Column<ClusterChange>[] = [
  {
    heading: "Change",
    width: "74px",
    cell: ({ change }) => <Badge tone={clusterTones[change]}>{change}</Badge>,
  },
  { heading: "Cause", cell: ({ title }) => <bdi>{title}</bdi> },
  {
    heading: "Affects",
    width: "80px",
    secondary: true,
    cell: ({ tests }) => <span className="muted numeric">{counted(tests, "test")}</span>,
  },
  {
    heading: "Failed trials",
    width: "84px",
    align: "end",
    cell: ({ before, after }) => <span className="numeric">{`${grouped(before)} → ${grouped(after)}`}</span>,
  },
];

function ClusterChanges({ clusters }: { clusters: ClusterChange[] }) {
  const changedFirst = clusters.toSorted(
    (a, b) => Number(a.change === "persisting") - Number(b.change === "persisting"),
  );
  const [shown, more] = useFirstFew(changedFirst, 8, "clusters");
  return (
    <Section title="Failure clusters">
      <Table
        label="Failure clusters in both runs"
        columns={clusterColumns}
        rows={shown}
        rowKey={({ id }) => id}
      />
      {more && <Row>{more}</Row>}
    </Section>
  );
}

export function ComparisonView({ comparison }: { comparison: Comparison }) {
  const { verdict, suite, settings, clusters, tests } = comparison;
  return (
    <>
      <VerdictPanel
        look={changeLooks[verdict]}
        reason={comparisonReason(comparison)}
        figures={sideBySide(comparison)}
        facts={comparisonFacts(comparison).filter(([label]) => !shownElsewhere.has(label))}
      >
        {suite && <SuiteChange suite={suite} />}
      </VerdictPanel>
      <Section
        title="What changed"
        description={
          settings.length === 0 && "The settings of the agent, the judge and the simulated user are the same."
        }
      >
        {settings.map((change) => (
          <SettingDiff key={change.setting} change={change} />
        ))}
      </Section>
      {clusters.length > 0 && <ClusterChanges clusters={clusters} />}
      <TestChanges tests={tests} />
    </>
  );
}
