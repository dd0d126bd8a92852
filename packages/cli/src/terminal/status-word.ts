import type { Verdict } from "#core/results/outcomes";
import type { Badge } from "#core/results/report";
import type { CheckResult, TrialStatus } from "#core/results/trial";
import { paint } from "./print";

type Status = Verdict | TrialStatus | CheckResult["status"];

const looks = {
  passed: { mark: "✓", tint: paint.green },
  failed: { mark: "✗", tint: paint.red },
  inconclusive: { mark: "?", tint: paint.yellow },
  ungraded: { mark: "?", tint: paint.yellow },
  errored: { mark: "!", tint: paint.magenta },
  skipped: { mark: "-", tint: paint.dim },
};

/** Colour never carries the meaning alone: there is always a mark and a word. */
export function statusWord(status: Status, word: string = status): string {
  const { mark, tint } = looks[status];
  return tint(`${mark} ${word}`);
}

const badgeTints = { green: paint.green, amber: paint.yellow, red: paint.red };

export function badgeWord(badge: Badge | null): string {
  return badge ? badgeTints[badge](badge) : "-";
}
