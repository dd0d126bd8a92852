import type { Transcript } from "#core/results/trial";
import { exchangeFacts, exchangeTitle, leftOutNote } from "#formats/reports/exchange-wording";
import { Facts, Section } from "../ui/layout";

/** The raw requests and replies of a trial that did not pass. */
export function Exchanges({ transcript }: { transcript: Transcript }) {
  const { exchanges = [], exchanges_left_out: leftOut } = transcript;
  if (exchanges.length === 0) return null;
  return (
    <Section title="Raw exchanges">
      {leftOut && <p className="muted">{leftOutNote(leftOut)}</p>}
      {exchanges.map((exchange, index) => (
        <details key={index}>
          <summary>{exchangeTitle(exchange)}</summary>
          <Facts
            facts={exchangeFacts(exchange).map(([label, text]) => [label, <pre key={label}>{text}</pre>])}
          />
        </details>
      ))}
    </Section>
  );
}
