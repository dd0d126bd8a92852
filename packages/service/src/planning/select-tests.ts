import { isObject } from "#core/data/json";
import type { RunOptions } from "#core/runs/options";
import { suggest } from "#core/text/suggest";
import { searchFor } from "../paging";
import { Refusal } from "../refusal";
import type { SourceTest } from "./source";

// Tests are selected before they are checked, so that one that is left out cannot stop a run.

export function nameOf({ written }: SourceTest): string {
  const name = isObject(written.value) ? written.value.name : undefined;
  return (typeof name === "string" ? name : (written.spellingAt(["name"]) ?? String(name ?? ""))).trim();
}

/** Normalised, because file systems differ in how they spell accents. */
export function titleOf(sourceTest: SourceTest): string {
  return [...sourceTest.folder, nameOf(sourceTest)].join("/").normalize();
}

function tagsOf({ written }: SourceTest): string[] {
  return isObject(written.value) ? [written.value.tags ?? []].flat().map(String) : [];
}

export function selectTests(
  sourceTests: SourceTest[],
  options: Pick<RunOptions, "filter" | "tag">,
): SourceTest[] {
  const [filter, tag] = [options.filter ?? [], options.tag ?? []];
  if (filter.length + tag.length === 0) return sourceTests;
  const holds = (sourceTest: SourceTest, text: string) => searchFor(text)(titleOf(sourceTest));
  const tags = new Set(sourceTests.flatMap(tagsOf));
  const unmatched = [
    ...filter
      .filter((text) => !sourceTests.some((sourceTest) => holds(sourceTest, text)))
      .map((text) => ({
        path: ["filter"],
        message: `No test's name holds "${text}".${suggest(text, sourceTests.map(nameOf))}`,
      })),
    ...tag
      .filter((name) => !tags.has(name))
      .map((name) => ({ path: ["tag"], message: `No test has the tag "${name}".${suggest(name, tags)}` })),
  ];
  if (unmatched.length > 0) throw new Refusal(unmatched);
  const selected = sourceTests
    .filter((sourceTest) => filter.length === 0 || filter.some((text) => holds(sourceTest, text)))
    .filter((sourceTest) => tag.length === 0 || tagsOf(sourceTest).some((name) => tag.includes(name)));
  if (selected.length === 0 && sourceTests.length > 0)
    throw new Refusal("No test fits both the filter and the tag.");
  return selected;
}
