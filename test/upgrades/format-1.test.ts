import { join } from "node:path";
import pMap from "p-map";
import { expect, it, onTestFinished, vi } from "vitest";
import { embeddedBackend } from "#test/embedded-backend";
import { startServer } from "#test/server";
import { startStandInModel } from "#test/stand-in-model";
import { expectWhole, openSaved, saved, savedFile, savedProject } from "./saved-store";
import { bakery, flagsIn, routesIn, type Surface } from "./scenario";

const surface: Surface = JSON.parse(savedFile("surface.json").toString());

const savedPorts = () => ({
  ...embeddedBackend(join(savedProject().directory, ".rehearse")),
  now: () => Date.now(),
});

async function withModel() {
  const model = await startStandInModel(bakery);
  onTestFinished(model.close);
  return { model, ...savedProject({ OPENAI_BASE_URL: model.url }) };
}

it("answers for everything in the release's store as the release did", () => expectWhole(savedPorts()));

it("prints the release's run as the release did", async () => {
  const line = `show ${saved.runs.compared} --json -`;
  const { stdout } = await savedProject().rehearse(line.split(" "));
  expect(JSON.parse(stdout)).toMatchObject(JSON.parse(saved.printed[line] ?? ""));
});

it("finds in the release's report and run the figures that the release compared", async () => {
  const line = `compare report.json ${saved.runs.compared} --json -`;
  const { stdout } = await savedProject().rehearse(line.split(" "));
  // Verdicts are worked out afresh, by today's rules.
  const isVerdict = (key: string) => key === "verdict" || key === "blind_spot";
  const figures = JSON.parse(saved.printed[line] ?? "", (key, value) => (isVerdict(key) ? undefined : value));
  expect(JSON.parse(stdout)).toMatchObject(figures);
});

it("shows the release's report, and gates the release's suite on it", async () => {
  const { rehearse, write } = await withModel();
  const shown = await rehearse(["show", "report.json"]);
  expect(shown.code).toBe(0);
  expect(shown.stdout).toMatch(/2\/2.*tracks a cake/);

  const gated = ["run", "--baseline", "report.json", "--gate", "regression", "--json", "-"];
  const same = await rehearse(gated);
  expect(same.code).toBe(0);
  expect(JSON.parse(same.stdout).comparison.tests).toHaveLength(3);
  write({ "rude.txt": "Help." });
  expect((await rehearse([...gated, "--prompt-file", "rude.txt"])).code).toBe(1);
});

it("resumes the run that the release was killed in, and plays only what was left", async () => {
  const { rehearse, model } = await withModel();
  const { code, stdout } = await rehearse(["run", "--resume", saved.runs.interrupted, "--json", "-"]);
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ run_id: saved.runs.interrupted, totals: { passed: 6 } });
  expect(model.counts.agent).toBe(3);
});

it("finishes the run that the release's server was killed in", async () => {
  const space = await withModel();
  const server = await startServer({ space });
  const progress = () => server.json(`GET /v1/runs/${saved.runs.cutOff}/progress`);
  await vi.waitUntil(async () => (await progress()).state === "finished", { timeout: 60_000 });
  expect(await progress()).toMatchObject({ verdict: "passed", passed: 6 });
  expect(space.model.counts.agent).toBe(3);
});

it("has every command and flag of the release", async () => {
  const { rehearse } = savedProject();
  const check = async ([command, flags]: [string, string[]]) => {
    const { stdout } = await rehearse(`${command} --help`.trim().split(" "));
    expect(stdout).toContain(`Usage: rehearse ${command}`);
    expect(flagsIn(stdout), command).toEqual(expect.arrayContaining(flags));
  };
  await pMap(Object.entries(surface.commands), check, { concurrency: 2 });
});

it("has every route of the release", async () => {
  const response = await openSaved(savedPorts()).request("/v1/openapi.json", saved.keys.read);
  const routes = routesIn(JSON.parse(await response.text()));
  expect(surface.routes.filter((route) => !routes.includes(route))).toEqual([]);
});
