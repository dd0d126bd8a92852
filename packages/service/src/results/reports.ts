import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type ReportFormat, reportFormats } from "#formats/reports/report-formats";
import type { Store } from "#pipeline/ports";
import type { Run } from "#pipeline/runs";
import type { Context } from "../context";
import { fitsResponse, MAX_RESPONSE_BYTES } from "../limits";
import { type Paging, pageOfList } from "../paging";
import { refusal, tooLarge } from "../refusal";
import { finishedReport, finishedResults } from "../runs/find-run";

const formats = new Map<string, ReportFormat>(Object.entries(reportFormats));
export const formatNames = [...formats.keys()].join(", ");

/** A Lambda sends bytes in base64. */
const MAX_GZIPPED_BYTES = MAX_RESPONSE_BYTES * 0.75;
/** Bounds the work spent on a report that may not fit even when it is compressed. */
const MAX_CHARACTERS_TO_GZIP = 32_000_000;

/** A report or a comparison, with one page of its tests. */
export async function withPageOfTests<Whole extends { tests: unknown[] }>(whole: Whole, paging: Paging) {
  const { tests, ...beside } = whole;
  const { items, ...page } = await pageOfList(tests, paging, (test) => test, beside);
  return { ...whole, tests: items as Whole["tests"], ...page };
}

export async function pageReport(store: Store, run: Run, paging: Paging) {
  return withPageOfTests(await finishedReport(store, run), paging);
}

export interface ReportFile {
  name: string;
  mediaType: string;
  /** Bytes are gzipped text. */
  content: string | Uint8Array<ArrayBuffer>;
}

/** A whole report in one answer. JSON can be read in pages instead, so only the other formats are gzipped to fit. */
export async function reportFile(
  { services, readAsset }: Context,
  run: Run,
  { name, takesGzip }: { name: string; takesGzip: boolean },
): Promise<ReportFile> {
  const format = formats.get(name);
  if (!format) throw refusal("not_found", "unknown_format", `The formats are ${formatNames}.`);
  const results = await finishedResults(services, run);
  const readViewer = async (file: string) => {
    if (!readAsset)
      throw refusal("not_found", "asset_not_found", "This server has no dashboard to put in a report.");
    return new TextDecoder().decode(await readAsset(file));
  };
  const doesNotFit = () =>
    tooLarge(
      `\`rehearse show ${run.id} --${name} FILE --server URL\` writes it at any size. ` +
        `Or read it in pages with GET /v1/runs/${run.id}/report and GET /v1/runs/${run.id}/trials.`,
    );

  const mayGzip = takesGzip && name !== "json";
  let text = "";
  for await (const piece of format.write(results, readViewer)) {
    text += piece;
    if (text.length > (mayGzip ? MAX_CHARACTERS_TO_GZIP : MAX_RESPONSE_BYTES)) throw doesNotFit();
  }
  const file = { name: `${run.id}.${format.extension}`, mediaType: format.mediaType };
  if (fitsResponse(text)) return { ...file, content: text };
  const gzipped = mayGzip ? await promisify(gzip)(text) : undefined;
  if (!gzipped || gzipped.length > MAX_GZIPPED_BYTES) throw doesNotFit();
  return { ...file, content: new Uint8Array(gzipped) };
}
