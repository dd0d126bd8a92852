import type { Calibration, Share } from "#core/results/report";
import { counted, grouped, oneLine, percent } from "#core/text/wording";
import type { Fact } from "#formats/reports/wording";
import { factLines, paint } from "../terminal/print";

const SHOWN = 15;

function shareText({ count, of, rate, interval }: Share, what: string): string {
  if (rate === null || !interval) return `not measured, for lack of ${what}`;
  return `${percent(rate)} (95% interval ${interval.map(percent).join("–")}): ${grouped(count)} of ${grouped(of)} ${what}`;
}

function kappaText(kappa: Calibration["kappa"]): string {
  if (!kappa) return "not measured: it needs both passes and failures";
  const interval = kappa.interval?.map((bound) => bound.toFixed(2)).join(" to ");
  return kappa.value.toFixed(2) + (interval ? ` (95% interval ${interval})` : "");
}

export function calibrationLines(calibration: Calibration, moreFacts: Fact[]): string[] {
  const { disagreements, ungraded } = calibration;
  const listed = disagreements.slice(0, SHOWN).flatMap(({ case: name, label, reason, trial_id }) => [
    "",
    `${label === "failed" ? paint.red("✗ false pass") : paint.yellow("✗ false failure")}  ${oneLine(name, 160)}`,
    ...factLines(
      [
        ["Judge", reason],
        ["Trial", trial_id],
      ],
      "  ",
    ),
  ]);
  const more =
    disagreements.length > SHOWN
      ? [
          "",
          paint.dim(`and ${counted(disagreements.length - SHOWN, "more disagreement")} (--json lists all)`),
        ]
      : [];
  const facts: Fact[] = [
    ["Agreement", shareText(calibration.agreement, "cases")],
    ["Kappa", kappaText(calibration.kappa)],
    ["False passes", shareText(calibration.false_passes, "cases that should fail")],
    ["False failures", shareText(calibration.false_failures, "cases that should pass")],
  ];
  if (ungraded > 0)
    facts.push(["Ungraded", `${counted(ungraded, "case")} got no verdict, and count in none of these`]);
  return [...listed, ...more, "", ...factLines([...facts, ...moreFacts])];
}
