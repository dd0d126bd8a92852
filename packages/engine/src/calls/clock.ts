/**
 * Milliseconds on a clock that never steps, for everything that paces or times out. It agrees with `Date.now()` when
 * the process starts, and parts from it when the system's time is set. So it is no time to show or to sign.
 */
export function monotonicNow(): number {
  return performance.timeOrigin + performance.now();
}
