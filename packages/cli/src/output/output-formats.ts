import { readFile } from "node:fs/promises";
import type { ReportFormat } from "#formats/reports/report-formats";
import { reportFormats } from "#formats/reports/report-formats";

const readBuilt = (file: string) => readFile(new URL(`web/${file}`, import.meta.url), "utf8");

export const htmlFormat: ReportFormat = {
  description: "one HTML file with the results and transcripts",
  mediaType: "text/html",
  async *write(results) {
    const { writeHtml } = await import("#formats/reports/html");
    yield* writeHtml(results, { script: await readBuilt("report.js"), style: await readBuilt("report.css") });
  },
};

/** Each name is a flag of `run` and `show`. HTML is not among the pure formats, since it reads the built dashboard. */
export const outputFormats = { ...reportFormats, html: htmlFormat };
