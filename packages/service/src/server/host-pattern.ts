import { domainToASCII } from "node:url";
import { RE2JS } from "re2js";
import * as z from "zod";

const form = /^(?:(https?:)\/\/)?([\p{L}\p{N}*_.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?\/?$/iu;
const defaultPorts: Record<string, string> = { "http:": "80", "https:": "443" };

function partsOf(pattern: string) {
  const [, protocol, host = "", port] = form.exec(pattern) ?? [];
  return { protocol, labels: domainToASCII(host).split("."), port };
}

function isSound(pattern: string): boolean {
  const { labels } = partsOf(pattern);
  return !labels.includes("") && labels.slice(-2).every((label) => !label.includes("*"));
}

/** A host, with a scheme and a port if only those will do. `*` stands for any text within one label. */
export const hostPatternSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(300)
  .refine(
    isSound,
    "Give a host, such as api.example.com, localhost:3000 or shop-*.example.com. Its last two parts cannot hold a *",
  );

export function matchesHost(patterns: string[], url: URL): boolean {
  const labels = url.hostname.split(".");
  return patterns
    .map(partsOf)
    .some(
      (pattern) =>
        (pattern.protocol ?? url.protocol) === url.protocol &&
        (pattern.port === undefined || pattern.port === (url.port || defaultPorts[url.protocol])) &&
        pattern.labels.length === labels.length &&
        pattern.labels.every((label, index) => matchesLabel(label, labels[index] ?? "")),
    );
}

function matchesLabel(pattern: string, label: string): boolean {
  return pattern.includes("*") ? RE2JS.matches(pattern.replaceAll("*", "[\\w-]*"), label) : pattern === label;
}
