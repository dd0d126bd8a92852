import { CircleHelp, Equal, TrendingDown, TrendingUp } from "lucide-react";
import type { ChangeVerdict } from "#core/comparisons/comparison";
import type { StatusLook } from "../ui/badge";

export const changeLooks: Record<ChangeVerdict, StatusLook> = {
  regressed: { tone: "bad", icon: TrendingDown, word: "Regressed" },
  improved: { tone: "good", icon: TrendingUp, word: "Improved" },
  no_change_detected: { tone: "neutral", icon: Equal, word: "No change detected" },
  inconclusive: { tone: "warn", icon: CircleHelp, word: "Inconclusive" },
};
