import { percent } from "#core/text/wording";
import { toneOfRate } from "./badge";

const [SLOTS, STEP, GAP, HEIGHT] = [10, 6, 2, 18];

/** The last ten pass rates, oldest first, as bars. Null is a run in which nothing was graded. */
export function Sparkline({ rates }: { rates: readonly (number | null)[] }) {
  const recent = rates.slice(-SLOTS);
  const words = recent.map((rate) => (rate === null ? "not graded" : percent(rate))).join(", ");
  const unused = SLOTS - recent.length;
  return (
    <svg role="img" width={SLOTS * STEP - GAP} height={HEIGHT} style={{ flex: "none" }}>
      <title>{words ? `Recent pass rates: ${words}` : "Not run yet"}</title>
      <path
        d={`M0 ${HEIGHT - 1}h${unused * STEP}`}
        stroke="var(--line)"
        strokeWidth={2}
        strokeDasharray={`${STEP - GAP} ${GAP}`}
      />
      {recent.map((rate, place) => {
        const height = 3 + (rate ?? 0) * (HEIGHT - 3);
        const shape = { x: (unused + place) * STEP, y: HEIGHT - height, width: STEP - GAP, height, rx: 1 };
        return <rect key={place} data-tone={toneOfRate(rate)} fill="var(--tone-solid)" {...shape} />;
      })}
    </svg>
  );
}
