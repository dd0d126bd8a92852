import { linkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { type Files, workspace } from "#test/rehearse";
import type { StandInScript } from "#test/stand-in-model";
import { agent, helpTest, patiently, project, runForReport } from "../cli/fixtures";

const tests = Array.from({ length: 7 }, (_, index) => helpTest(`t${index}`));
const suite = (more: object = {}) => ({ "rehearse.yaml": { agent, repeat: 3, tests, ...more } });
const gate = ["--baseline", "main.json", "--gate", "regression"];
const broken = ["--model", "broken"];

/** The model "broken" fails t0. */
const script: StandInScript = {
  agent: ({ body, last }) => (body.model === "broken" && last === "t0" ? "No." : "I can help."),
};

async function withBaseline(files: Files = suite(), answers = script) {
  const space = await project(files, answers);
  await space.rehearse(["run", "--json", "main.json"]);
  return space;
}

it("fails a collapse that its planned trials cannot show, and keeps the extra trials apart in every report", async () => {
  const space = await withBaseline();
  const files = ["--markdown", "r.md", "--junit", "r.xml", "--html", "r.html"];
  const { code, stdout, report } = await runForReport(space, [...gate, ...broken, ...files]);
  // At a level of 0.025 / 7, 3/3 against 0/10 is the first to count: p = 1 / C(13, 3).
  const ids = [3, 4, 5, 6, 7, 8, 9].map((repetition) => `${report.run_id}-0-${repetition}`);
  expect(code).toBe(1);
  expect(report).toMatchObject({ totals: { passed: 18, failed: 3 }, follow_up: { passed: 0, failed: 7 } });
  expect(report.tests[0]).toMatchObject({ failed: 3, follow_up: { result: "confirmed", trial_ids: ids } });
  expect([report.trials.length, report.pass_k.length, report.clusters[0]?.trials]).toEqual([21, 3, 3]);
  expect(report).toMatchObject({ follow_up_trials: ids.map((id) => ({ id, status: "failed" })) });
  expect(report.tokens.agent.calls).toBe(28);
  for (const text of [stdout, space.read("r.md"), space.read("r.xml")]) {
    expect(text).toContain("in 7 extra trials (7 failed), its fall from 3/3 is confirmed");
  }
  expect(space.read("r.html")).toContain(`["${ids[6]}",`);
  expect((await space.rehearse(["show", ids[6] ?? ""])).stdout).toMatch(/extra trial[\s\S]*No\./);
  expect((await space.rehearse(["history"])).stdout).toMatch(/3\/3 0\/3 +t0/);

  const later = await space.rehearse(["compare", "main.json", "out/report.json"]);
  expect(later).toMatchObject({ code: 3, stdout: expect.stringMatching(/inconclusive +3\/3 100% +0\/3/) });
});

it("cannot pass when the budget ends a follow-up", async () => {
  const space = await withBaseline(suite({ repeat: 1 }));
  const { report: whole } = await runForReport(space);
  const budget = String(2 * (whole.tokens.agent.input + whole.tokens.agent.output));
  const { code, report } = await runForReport(space, [...gate, ...broken, "--max-tokens", budget]);
  expect([code, report.stop?.reason, report.tests[0]?.follow_up?.result]).toEqual([3, "budget", "undecided"]);
});

it("goes on with a follow-up when a killed run is resumed, and never writes over its baseline", async () => {
  let [failures, hangs] = [0, true];
  const space = await withBaseline(suite({ repeat: 1 }), {
    async agent({ body, last }) {
      if (body.model !== "broken" || last !== "t0") return "I can help.";
      if (++failures > 4 && hangs) await new Promise(() => {});
      return "No.";
    },
  });
  const running = space.start(["run", ...gate, ...broken]);
  await vi.waitUntil(() => failures > 4, patiently);
  running.process.kill("SIGKILL");
  await running.exit;
  hangs = false;

  expect((await space.rehearse(["run", "--resume", "--json", "main.json"])).code).toBe(2);
  const { code, report } = await runForReport(space, ["--resume"]);
  expect([code, report.totals.failed, report.follow_up?.failed]).toEqual([1, 1, 49]);
});

it("refuses to write any report over the baseline, by whatever path", async () => {
  const space = await withBaseline();
  const baseline = space.read("main.json");
  symlinkSync("main.json", join(space.directory, "soft.json"));
  symlinkSync(".", join(space.directory, "here"));
  linkSync(join(space.directory, "main.json"), join(space.directory, "hard.json"));
  for (const output of [
    "--json main.json",
    "--json soft.json",
    "--junit hard.json",
    "--html here/main.json",
  ]) {
    const refused = await space.rehearse(["run", ...gate, ...broken, ...output.split(" ")]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("it is the baseline") });
  }
  expect(space.read("main.json")).toBe(baseline);
});

it("does not pass a run that has just failed when it is tried again with the gate and `latest`", async () => {
  const space = await withBaseline();
  expect((await space.rehearse(["run", ...broken])).code).toBe(1);
  expect(
    (await space.rehearse(["run", ...broken, "--baseline", "latest", "--gate", "regression"])).code,
  ).toBe(1);
});

it("takes for `latest` no run that was seen to fall, in a suite that has never passed", async () => {
  const space = await withBaseline(
    suite({ tests: [...tests, helpTest("unmet", { checks: [{ says: "refund" }] })] }),
  );
  const latest = ["run", "--baseline", "latest", ...broken];
  await space.rehearse(latest);
  expect((await space.rehearse([...latest, "--gate", "regression"])).code).toBe(1);
});

it("does not answer a failed run by resuming an older one", async () => {
  let hangs = true;
  const space = await project(suite(), {
    agent: ({ body }) => (hangs ? new Promise(() => {}) : body.model === "broken" ? "No." : "I can help."),
  });
  const running = space.start(["run"]);
  await vi.waitUntil(() => space.model.requests.length > 0, patiently);
  running.process.kill("SIGKILL");
  await running.exit;
  hangs = false;
  expect((await space.rehearse(["run", ...broken])).code).toBe(1);
  expect((await space.rehearse(["run", "--resume"])).code).toBe(1);
});

it.each(["process.exitCode = 0", "process.exit(0)"])(
  "fails an agent whose exit handler runs %s",
  async (handler) => {
    const space = workspace({
      ...suite({ agent: { type: "module", file: "agent.mjs" } }),
      "agent.mjs": `process.on("exit", () => { ${handler} }); export default () => "No.";`,
    });
    expect((await space.rehearse(["run"])).code).toBe(1);
  },
);

it("shows the report that it is given, and never another run in its place", async () => {
  const space = await withBaseline({ ...suite(), "other.yaml": { agent, tests: [helpTest("other")] } });
  const failed = await runForReport(space, [...gate, ...broken, "--junit", "r.xml"]);
  await space.rehearse(["run", "other.yaml"]);

  const shown = await space.rehearse([
    "show",
    "out/report.json",
    "--json",
    "again.json",
    "--junit",
    "again.xml",
  ]);
  expect(shown.stdout).toMatch(new RegExp(`${failed.report.run_id}[\\s\\S]*FAILED`));
  expect(JSON.parse(space.read("again.json"))).toEqual(failed.report);
  expect(space.read("again.xml")).toBe(space.read("r.xml"));
  expect((await space.rehearse(["show", "rehearse.yaml"])).stdout).toContain(failed.report.run_id);
  expect((await space.rehearse(["show", "r.xml"])).code).toBe(2);
});

it("fails a variant that misses a test's own min_pass_rate, though it is no worse than the reference", async () => {
  const space = await project(suite({ tests: tests.with(0, helpTest("t0", { min_pass_rate: 1 })) }), script);
  const { code, stdout } = await space.rehearse([
    "run",
    "--variant",
    "model=broken",
    "--variant",
    "model=broken",
  ]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("#2: 1 test missed its own min_pass_rate.")]);
});
