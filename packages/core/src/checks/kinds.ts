import type { Reader } from "../tests/compile/reader";
import type { Check } from "../tests/script";
import { calledCheck } from "./called";
import { callsCheck } from "./calls";
import { judgeCheck } from "./judge";
import { maxLatencyCheck } from "./max-latency";
import { neverSaysCheck, saysCheck } from "./says";
import type { CheckSpec } from "./schema";
import { readCallPattern } from "./tool-check";

/** A line for each kind of check. Each tells the reader what it needs, and gives the function that grades. */
export function readCheck(spec: CheckSpec, reader: Reader): Check {
  if ("called" in spec) {
    const place = spec.times === 0 ? reader.forbidding() : reader;
    return calledCheck(readCallPattern(spec.called, spec, place, "called"), spec.times, reader);
  }
  if ("not_called" in spec)
    return calledCheck(readCallPattern(spec.not_called, spec, reader.forbidding(), "not_called"), 0, reader);
  if ("calls" in spec) return callsCheck(spec, reader);
  if ("says" in spec) return saysCheck(spec.says, reader.at("says"));
  if ("never_says" in spec) return neverSaysCheck(spec.never_says, reader.at("never_says"));
  if ("judge" in spec) return judgeCheck(spec.judge, reader.at("judge"));
  return maxLatencyCheck(spec.max_latency_ms, reader.at("max_latency_ms"));
}
