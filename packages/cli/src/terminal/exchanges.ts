import type { Exchange, Transcript } from "#core/results/trial";
import { oneLine, plainText } from "#core/text/wording";
import { exchangeFacts, exchangeTitle, leftOutNote } from "#formats/reports/exchange-wording";
import { labelled, paint } from "./print";

const MARGIN = 14;

function linesOf(exchange: Exchange): string[] {
  return [
    "",
    paint.bold(oneLine(exchangeTitle(exchange))),
    ...exchangeFacts(exchange).flatMap(([label, text]) =>
      labelled(`  ${label}`, MARGIN, plainText(text).trimEnd()),
    ),
  ];
}

export function exchangeLines(kept: Pick<Transcript, "exchanges" | "exchanges_left_out">): string[] {
  const { exchanges = [], exchanges_left_out: leftOut } = kept;
  return [...(leftOut ? ["", paint.dim(leftOutNote(leftOut))] : []), ...exchanges.flatMap(linesOf)];
}
