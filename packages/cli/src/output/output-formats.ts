export { reportFormats as outputFormats } from "#formats/reports/report-formats";
