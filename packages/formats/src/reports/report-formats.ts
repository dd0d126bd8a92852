import { writeJson } from "./json";
import { writeJunit } from "./junit";
import { writeMarkdown } from "./markdown";
import type { Results } from "./results";

export interface ReportFormat {
  /** Completes "Write ...". */
  description: string;
  mediaType: string;
  write(results: Results): AsyncIterable<string>;
}

export const reportFormats = {
  json: { description: "the full report as JSON", mediaType: "application/json", write: writeJson },
  junit: { description: "JUnit XML, for CI servers", mediaType: "application/xml", write: writeJunit },
  markdown: { description: "a Markdown summary", mediaType: "text/markdown", write: writeMarkdown },
} satisfies Record<string, ReportFormat>;
