import { counted, oneLine } from "#core/text/wording";
import type { RunUnderWay } from "../run/run-group";
import { paint } from "./print";

export function runHeading({ id, name, agent, tests, trials }: RunUnderWay): string {
  const size = `${counted(tests, "test")}, ${counted(trials, "trial")}`;
  return `${paint.bold(oneLine(name ? `${agent.name}, ${name}` : agent.name, 120))}: ${size} ${paint.dim(`(${id})`)}`;
}

/** Local time, such as "2027-01-31 14:05". */
export function startTime(unixSeconds: number): string {
  const started = unixSeconds * 1000;
  const offsetMs = new Date(started).getTimezoneOffset() * 60_000;
  return new Date(started - offsetMs).toISOString().replace(/T(\d\d:\d\d).*/, " $1");
}
