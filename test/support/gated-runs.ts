import { applyBaseline, planFollowUps } from "#core/comparisons/apply-baseline";
import type { Comparable } from "#core/comparisons/comparable";
import { REPORT_FORMAT } from "#core/comparisons/comparable";
import { runVerdict } from "#core/results/gate";
import { sumCounts } from "#core/results/outcomes";
import type { Report } from "#core/results/report";
import { scoreTest, testFingerprint } from "#core/results/score-test";
import { noUsage } from "#core/results/trial";
import type { Plan } from "#core/runs/plan";
import { splitOutcomes, waveOf } from "#pipeline/layout";
import { runOf } from "./comparable-runs";

/** The plan under the regression gate, against a baseline in which its tests had these outcomes. */
export function gatedPlan(plan: Plan, before: string[]): Plan {
  const same = plan.tests.map(({ test }) => ({ fingerprint: testFingerprint(test) }));
  const report: Comparable = runOf(before, { settings: { agent: plan.agent, judge: plan.judge } }, same);
  return { ...plan, baseline: { report, is_gate: true } };
}

/** Plays a plan by the pipeline's own waves and gates, with no store. `play` gives each trial's letter. */
export function playPlan(asked: Plan, play: (test: number, repetition: number) => string): Report {
  const plan = planFollowUps(asked);
  const tests = plan.tests.map((planned, test) => {
    let all = "";
    for (let due = waveOf(plan, planned, all).to; all.length < due; due = waveOf(plan, planned, all).to) {
      while (all.length < due) all += play(test, all.length);
    }
    const scored = scoreTest(plan, planned, splitOutcomes(plan, planned, all));
    return { ...scored, clusters: [], judged: false, simulated: false };
  });
  const { agent, judge, stopping } = plan;
  const report: Report = {
    format: REPORT_FORMAT,
    run_id: "run",
    verdict: runVerdict(tests),
    started_at: "",
    finished_at: "",
    totals: sumCounts(tests),
    pass_k: [],
    tokens: noUsage(),
    latency_ms: null,
    retries: 0,
    unmocked_calls: 0,
    out_of_turns: 0,
    settings: { agent, judge, stopping, allow_real_tools: false },
    notes: [],
    clusters: [],
    tests,
  };
  return applyBaseline(report, plan);
}
