import { useQuery } from "@tanstack/react-query";
import type { Score } from "#core/results/history";
import { wilsonInterval } from "#core/statistics/wilson";
import { counted, grouped } from "#core/text/wording";
import { score } from "#formats/reports/wording";
import type { RunSummary } from "#service/schemas/runs";
import { recentRunsQuery, testHistoryQuery } from "../runs/queries";
import { Loaded } from "../ui/state";
import { type Point, RateChart } from "./rate-chart";
import { rateOf, TrendBadge } from "./recent";

const MOST_POINTS = 40;

/** Variants, reruns of failures and second gradings are experiments, not the agent's course. */
function agentPoints(runs: RunSummary[]): Point[] {
  const whole = runs.filter((run) => run.verdict && !run.purpose && !run.cancelled && run.pass_rate !== null);
  const points = whole.map((run, index) => {
    const earlier = whole[index + 1];
    const startsAnew = earlier?.test_count !== run.test_count || earlier.folder_id !== run.folder_id;
    const detail = `${score(run)} passed in ${counted(run.test_count, "test")}${run.sequential ? ", at an auto run's stop" : ""}`;
    return {
      runId: run.id,
      at: run.created_at_unix_secs * 1000,
      rate: run.pass_rate ?? 0,
      detail,
      startsAnew,
    };
  });
  return points.slice(0, MOST_POINTS).reverse();
}

export function AgentTrend({ agentId }: { agentId: string }) {
  return (
    <Loaded query={useQuery(recentRunsQuery(agentId))}>
      {(runs) => <RateChart points={agentPoints(runs)} />}
    </Loaded>
  );
}

function testPoints(scores: Score[]): Point[] {
  const graded = scores.filter(({ passed, failed }) => passed + failed > 0);
  return graded.map(({ run_id: runId, created_at: at, passed, failed, fingerprint }, index) => {
    const startsAnew = index > 0 && graded[index - 1]?.fingerprint !== fingerprint;
    return {
      runId,
      at,
      startsAnew,
      rate: rateOf(passed, failed) ?? 0,
      interval: wilsonInterval(passed, passed + failed),
      detail: `${grouped(passed)}/${grouped(passed + failed)} passed${startsAnew ? ", after an edit" : ""}`,
    };
  });
}

export function TestTrend({ testId }: { testId: string }) {
  return (
    <Loaded query={useQuery(testHistoryQuery(testId))}>
      {({ scores, trend }) => <RateChart points={testPoints(scores)} badge={<TrendBadge trend={trend} />} />}
    </Loaded>
  );
}
