import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";
import { findProgram } from "#test/programs";
import { repository } from "#test/rehearse";

const actionlint = await findProgram("actionlint");

it.skipIf(!actionlint)("has workflows in which actionlint finds nothing", () => {
  const files = ["deploy.yml", "pull-request.yml"].map((name) =>
    join(repository, "examples/github-actions", name),
  );
  expect(spawnSync(actionlint ?? "", files, { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
