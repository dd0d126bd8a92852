import pMap from "p-map";
import { calibrationOf } from "#core/calibration/calibration";
import type { Disagreement, Report } from "#core/results/report";
import type { Plan } from "#core/runs/plan";
import { parseTrialId } from "#core/runs/trial-id";
import { FAN_OUT, type Store } from "./ports";
import { readTranscript } from "./read-trials";

/** A result says little about a pass, so the judge's reason for each disagreement comes from its transcript. */
export async function withCalibration(store: Store, plan: Plan, report: Report): Promise<Report> {
  const explain = async (disagreement: Disagreement): Promise<Disagreement> => {
    const key = parseTrialId(disagreement.trial_id);
    const transcript = key && (await readTranscript(store, key));
    const deciding = transcript?.checks.find(({ status, reason }) => reason && status === transcript.status);
    return { ...disagreement, reason: deciding?.reason ?? disagreement.reason };
  };
  const calibration = calibrationOf(plan.tests, report);
  const disagreements = await pMap(calibration.disagreements, explain, { concurrency: FAN_OUT });
  return { ...report, calibration: { ...calibration, disagreements } };
}
