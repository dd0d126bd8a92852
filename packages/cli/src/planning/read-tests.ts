import { explainIssues } from "#core/data/explain-issues";
import { isObject, type JsonObject } from "#core/data/json";
import { type Test, testSchema } from "#core/tests/schema";
import { expandShorthand } from "#core/tests/shorthand";
import { conform } from "#service/planning/conform";
import { nameOf, titleOf } from "#service/planning/select-tests";
import type { SourceTest } from "#service/planning/source";
import type { Path, Written } from "#service/planning/written";
import { writtenTestSchema } from "#service/planning/written-schemas";
import type { Position, Problems } from "#service/refusal";
import { shownPath } from "../documents/read-text";
import type { SecretKeeper } from "./secrets";

/** A test that fits its schema, and holds no credential. */
export interface ReadTest extends Pick<Written, "unusedColumns"> {
  id: string;
  folder: string[];
  test: Test;
  /** False when faulty parts were left out. It has been refused then, and serves only to find more problems. */
  whole: boolean;
  positionOf(path: Path): Position;
}

export function readTests(sourceTests: SourceTest[], keeper: SecretKeeper, problems: Problems): ReadTest[] {
  const byId = new Map<string, ReadTest>();
  return sourceTests.flatMap((sourceTest) => {
    const positionOf = (path: Path) => ({
      ...sourceTest.written.positionOf(path),
      test: nameOf(sourceTest) || undefined,
    });
    const parsed = parseTest(sourceTest, (message, path) => problems.add(message, positionOf(path)));
    if (!parsed) return [];
    const { test, whole } = parsed;
    const id = test.id || titleOf(sourceTest);
    const read = {
      id,
      folder: sourceTest.folder,
      test: keeper.takeFrom(test, `tests.${id}`),
      whole,
      positionOf,
      unusedColumns: sourceTest.written.unusedColumns,
    };
    const first = byId.get(id)?.positionOf(["name"]);
    if (!first) byId.set(id, read);
    else {
      const other = `${shownPath(first.file)}:${first.line}`;
      problems.add(`The test at ${other} has the id "${id}" too. Rename one.`, positionOf(["name"]));
    }
    return [read];
  });
}

/** A test that does not fit is read without its faulty parts, so that its other problems are found too. */
function parseTest({ written }: SourceTest, refuse: (message: string, path: Path) => void) {
  const { value, misfits, problems } = conform(writtenTestSchema, written);
  for (const { message, path } of problems) refuse(message, path);
  if (!isObject(value)) return undefined;
  const expanded = expandShorthand(withoutParts(value, misfits));
  const test = testSchema.safeParse(expanded).data;
  if (test) return { test, whole: misfits.length === 0 };
  if (misfits.length === 0)
    for (const { message, path } of explainIssues(testSchema, expanded)) refuse(message, path);
  return undefined;
}

function withoutParts(test: JsonObject, paths: Path[]): JsonObject {
  const sound = { ...test };
  for (const [field = "", index] of paths) {
    // A harmless check in a faulty one's place keeps the positions of the others, and so their lines.
    if (field === "checks" && Array.isArray(sound.checks) && typeof index === "number") {
      sound.checks = sound.checks.with(index, { says: "anything" });
    } else delete sound[field];
  }
  return sound;
}
