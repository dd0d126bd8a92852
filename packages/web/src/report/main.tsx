import "../styles/base.css";
import { createRoot } from "react-dom/client";
import type { HtmlData } from "#formats/reports/html";
import { ReportFile } from "./report-file";

const { report, transcripts }: HtmlData = JSON.parse(document.getElementById("data")?.textContent ?? "");

createRoot(document.getElementById("root") ?? document.body).render(
  <ReportFile report={report} transcripts={new Map(transcripts)} />,
);
