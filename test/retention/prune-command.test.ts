import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { startServer, TEST_KEY } from "#test/server";
import { agent, helpTest, patiently, project } from "../cli/fixtures";
import { savedProject } from "../upgrades/saved-store";
import { contentsOf, filesHolding } from "./fixtures";

it("keeps a run while its command lives, and deletes it whole once that was killed", async () => {
  const suite = await project(
    { "rehearse.yaml": { agent, repeat: 6, tests: [helpTest("greengage")] } },
    { intercept: ({ index }) => (index >= 2 ? { hang: true } : undefined) },
  );
  const directory = join(suite.directory, ".rehearse");
  const prune = async (...flags: string[]) =>
    (await suite.rehearse(["prune", "--older-than", ...flags])).stdout;
  const running = suite.start(["run"]);
  await vi.waitUntil(() => suite.model.counts.agent > 2, patiently);
  expect(await prune("0s")).toMatch(/^Kept run_\w+\. .*under way/);
  running.process.kill("SIGKILL");
  await running.exit;

  const before = contentsOf(directory);
  expect(await prune("30d")).toBe("No run is older than 30d.\n");
  expect(await prune("0s", "--dry-run")).toContain("Would delete 1 run with 6 trials.");
  expect(contentsOf(directory)).toEqual(before);
  expect(await prune("0s")).toMatch(/run_\w+ .* 6 +support\n\nDeleted 1 run with 6 trials\./);
  expect(contentsOf(directory)).toEqual([]);
  expect(filesHolding(directory, "greengage")).toEqual([]);
  expect(readdirSync(join(directory, "owners"))).toEqual([]);
});

it.each(["30", "-1d", "1.5d", "1mo", ""])("refuses the age %j", async (age) => {
  const { code, stderr } = await savedProject().rehearse(["prune", `--older-than=${age}`]);
  expect(code).toBe(2);
  expect(stderr).toContain("--older-than must be a whole number");
});

it("lists the same runs of the first release's store here and through a server, and deletes them all", async () => {
  const server = await startServer({ space: savedProject() });
  const isIdle = async () =>
    (await server.json("POST /v1/runs/prune", { older_than: "0s", dry_run: true })).kept.length === 0;
  const [{ id: cutOff }] = (await server.json("GET /v1/convai/test-invocations")).results;
  await server.json(`POST /v1/convai/test-invocations/${cutOff}/cancel`, {});
  await vi.waitUntil(isIdle, patiently);
  const prune = (...flags: string[]) =>
    server.space.rehearse(["prune", "--older-than", "0s", ...flags], { REHEARSE_API_KEY: TEST_KEY });

  const here = await prune("--dry-run");
  expect(here.stdout).toContain("Would delete 12 runs");
  expect(await prune("--dry-run", "--server", server.url)).toEqual(here);
  expect((await prune("--server", server.url)).stdout).toContain("Deleted 12 runs");
  const directory = join(server.space.directory, ".rehearse");
  expect(contentsOf(directory).filter((name) => /run_/.test(name) && !name.includes(cutOff))).toEqual([]);
  for (const text of ["Tough luck", "Brushes it off", "Too generous"])
    expect(filesHolding(directory, text)).toEqual([]);
  expect((await server.json("GET /v1/convai/agents")).agents).toHaveLength(2);
});
