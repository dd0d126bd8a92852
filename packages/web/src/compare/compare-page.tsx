import { useQuery } from "@tanstack/react-query";
import { getRouteApi, Link, Navigate } from "@tanstack/react-router";
import { ArrowLeftRight, GitCompareArrows } from "lucide-react";
import { percent } from "#core/text/wording";
import type { RunSummary } from "#service/schemas/runs";
import { requestPages } from "../api/client";
import { recentRunsQuery, runQuery } from "../runs/queries";
import { IconButton } from "../ui/button";
import { Select } from "../ui/field";
import { Page } from "../ui/layout";
import { Empty, Loaded } from "../ui/state";
import { dateAndTime } from "../ui/time";
import styles from "./compare.module.css";
import { ComparisonView } from "./comparison-view";

const route = getRouteApi("/compare");

function optionOf(run: RunSummary) {
  const rate = run.pass_rate === null ? "not graded" : percent(run.pass_rate);
  const parts = [run.title, run.agent_name, rate, dateAndTime(run.created_at_unix_secs * 1000)];
  return { value: run.id, label: parts.map((part) => `\u2068${part}\u2069`).join(" · ") };
}

interface RunChoiceProps {
  label: string;
  runs: RunSummary[];
  id: string | undefined;
  onChange(id: string): void;
}

function RunChoice({ label, runs, id, onChange }: RunChoiceProps) {
  const isOlder = id !== undefined && !runs.some((run) => run.id === id);
  const older = useQuery({ ...runQuery(id ?? ""), enabled: isOlder }).data;
  const options = (isOlder && older ? [...runs, older] : runs).map(optionOf);
  return (
    <div className={styles.choice}>
      <Select label={label} placeholder="Choose a run…" options={options} value={id} onChange={onChange} />
      {id && (
        <Link to="/runs/$runId" params={{ runId: id }} aria-label={`Open the run ${label.toLowerCase()}`}>
          Open the run
        </Link>
      )}
    </div>
  );
}

function Compared({ before, after }: { before: string; after: string }) {
  const query = useQuery({
    queryKey: ["comparison", before, after],
    staleTime: Number.POSITIVE_INFINITY,
    async queryFn() {
      const pages = await requestPages("GET /v1/compare", { query: { before, after } });
      return { ...pages[0], tests: pages.flatMap(({ tests }) => tests) };
    },
  });
  return (
    <Loaded query={query}>
      {(comparison) => <ComparisonView key={before + after} comparison={comparison} />}
    </Loaded>
  );
}

/** The agent's previous run of the same kind, by preference one of as many tests. Ids sort by age. */
function previousOf(runs: RunSummary[], id: string | undefined): string | undefined {
  const later = runs.find((run) => run.id === id);
  const earlier = runs.filter(
    (run) => later && run.agent_id === later.agent_id && run.purpose === later.purpose && run.id < later.id,
  );
  return (earlier.find((run) => run.test_count === later?.test_count) ?? earlier[0])?.id;
}

function Choices({ runs }: { runs: RunSummary[] }) {
  const [asked, navigate] = [route.useSearch(), route.useNavigate()];
  const after = asked.after ?? runs[0]?.id;
  const before = asked.before ?? previousOf(runs, after);
  const choose = (search: typeof asked) => navigate({ search: { before, after, ...search } });
  // The URL names both runs, so that it means the same tomorrow.
  if (before && !(asked.before && asked.after))
    return <Navigate to="/compare" search={{ before, after }} replace />;
  return (
    <>
      <div className={styles.choices}>
        <RunChoice label="Before" runs={runs} id={before} onChange={(id) => choose({ before: id })} />
        <IconButton
          icon={ArrowLeftRight}
          label="Swap"
          disabled={!before}
          onClick={() => choose({ before: after, after: before })}
        />
        <RunChoice label="After" runs={runs} id={after} onChange={(id) => choose({ after: id })} />
      </div>
      {before && after ? (
        <Compared before={before} after={after} />
      ) : (
        <Empty icon={GitCompareArrows} title="Choose two finished runs">
          Run your tests before and after a change to the agent, and see here whether it is worse than chance
          explains.
        </Empty>
      )}
    </>
  );
}

export function ComparePage() {
  return (
    <Page title="Compare">
      <Loaded query={useQuery(recentRunsQuery())}>
        {(runs) => (
          <Choices runs={runs.filter(({ state, parent_run_id }) => state === "finished" && !parent_run_id)} />
        )}
      </Loaded>
    </Page>
  );
}
