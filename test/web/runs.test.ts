import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { expectAccessible, openDashboard, see } from "#test/browser";
import type { Server } from "#test/server";
import { addAgent, addTest, helpful, INVOCATIONS, runToEnd, serveWithModel } from "../api/served";
import { serveDesk, setPrompt } from "./desk-server";
import { carefulPrompt, deskAgent, hastyPrompt, INVENTED } from "./support-desk";

const verdictOf = (page: Page) => page.getByRole("region", { name: "Verdict" });

async function openFirstSteps(server: Server): Promise<Page> {
  const page = await openDashboard(server, "/");
  await see(page.getByRole("region", { name: "first result" }));
  return page;
}

test("a run of 5x leads from its verdict through a cluster to the words that failed, and back", async () => {
  const { server } = await serveDesk();
  const page = await openFirstSteps(server);
  await page.getByRole("button", { name: "Run options" }).click();
  await see(page.getByRole("menuitemradio", { name: "Support", checked: true }));
  await page.getByRole("menuitem", { name: "Run 5×" }).click();

  await see(verdictOf(page), /Failed\s+1 of 4 tests missed its gate\.\s+19 passed\s+1 failed/);
  const worst = page.getByRole("table", { name: "Tests, worst first" }).getByRole("row").nth(1);
  // Wilson's interval for 4 of 5 is 37.6% to 96.4%.
  await see(
    worst,
    /Gives only real contact details\s+Invented a support number \(1\)\s+4\/5\s+80%\s+38%–96%/,
  );
  await expectAccessible(page);

  await page.getByRole("tab", { name: "Failure clusters" }).click();
  await page.getByRole("button", { name: "Invented a support number" }).click();
  await see(page.getByText("The agent gave a phone number that the shop does not have.", { exact: true }));
  await expectAccessible(page);

  await page.getByRole("link", { name: "Read the transcript" }).click();
  const reply = page.getByRole("list", { name: "Conversation" }).getByRole("listitem");
  await see(reply.locator("mark"), INVENTED);
  await see(reply.getByRole("note"), "The agent gave a phone number that the shop does not have.");
  await expectAccessible(page);

  await page.goBack();
  await see(page.getByRole("button", { name: "Invented a support number", expanded: true }));
});

test("with several agents the run button asks which, and takes any number of repeats up to the limit", async () => {
  const { server } = await serveDesk();
  await server.json("POST /v1/convai/agents/create", { name: "Hasty", agent: deskAgent(hastyPrompt) });
  const page = await openFirstSteps(server);
  await page.getByRole("button", { name: "Run all" }).click();
  const dialog = page.getByRole("dialog", { name: "Start a run" });
  await dialog.getByLabel("Agent").selectOption({ label: "Hasty" });
  await dialog.getByLabel("Repeats").fill("1001");
  await see(dialog.getByRole("alert"), "from 1 to 1,000");
  await expectAccessible(page);
  await dialog.getByLabel("Repeats").fill("2");
  await page.keyboard.press("Enter");

  await see(verdictOf(page), "8 trials of 4 tests");
  expect((await server.json(`GET ${INVOCATIONS}`)).results).toMatchObject([
    { agent_name: "Hasty", total: 8 },
  ]);
});

test("a run shows its trials as they finish, and can be cancelled", async () => {
  const never = new Promise<string>(() => {});
  // All ten start at once. At a level that has yet to rise, the stuck calls could hold every slot.
  const { server } = await serveWithModel(
    { agent: ({ last }) => (last === "stuck" ? never : "I can help.") },
    { REHEARSE_CONCURRENCY: "10" },
  );
  for (const name of ["quick", "stuck"]) await addTest(server, helpful(name));
  await addAgent(server);
  const page = await openFirstSteps(server);
  await page.getByRole("button", { name: "Run all 5×" }).click();

  await see(verdictOf(page), /Running\s+5 of 10 trials done/);
  await see(page.getByRole("row", { name: "quick" }).getByRole("link", { name: "Trial 5, passed" }));
  await expectAccessible(page);
  await page.getByRole("button", { name: "Cancel run" }).click();
  await see(verdictOf(page), /Inconclusive[\s\S]+5 passed\s+5 skipped[\s\S]+The run was cancelled/);
});

test("rerunning failures plays only those, against the agent as it is now, and leaves the first verdict", async () => {
  const { server, agent, tests } = await serveDesk(hastyPrompt);
  const run = await runToEnd(server, agent, { repeat_count: 3 });
  await setPrompt(server, agent, carefulPrompt);
  const page = await openDashboard(server, `/runs/${run.id}`);
  await page.getByRole("button", { name: "Rerun failures" }).click();
  await page.getByRole("button", { name: "Rerun", exact: true }).click();
  await see(verdictOf(page), /Passed[\s\S]+3 trials of 1 test/);

  await page.getByRole("link", { name: "an earlier run" }).click();
  await see(verdictOf(page), /Failed[\s\S]+9 passed\s+3 failed/);
  await page.getByRole("button", { name: "Run again 3×" }).click();
  await see(verdictOf(page), `12 trials of ${tests.length} tests`);
});

test("running again keeps to the run's environment, and a run that overrode its agent is rerun as it was", async () => {
  const { server, model } = await serveWithModel({ agent: () => "Go away." });
  await addTest(server, helpful("rude"));
  const agent = await addAgent(server, {
    type: "openai",
    model: "live",
    environments: { staging: { model: "staged" } },
  });
  const cached = await runToEnd(server, agent, { environment: "staging", repeat_count: 5 });
  const overridden = await runToEnd(server, agent, { agent_override: { model: "preview" } });

  const page = await openDashboard(server, `/runs/${cached.id}`);
  await page.getByRole("button", { name: "Run again 5×" }).click();
  await see(verdictOf(page), "5 trials of 1 test");
  await page.goto(`${server.url}/runs/${overridden.id}`);
  await page.getByRole("button", { name: "Rerun failures" }).click();
  await page.getByRole("button", { name: "Rerun", exact: true }).click();
  await see(page.getByRole("link", { name: "an earlier run" }));
  await see(verdictOf(page), "Failed");
  expect(await page.getByRole("button", { name: "Run again" }).count()).toBe(0);
  expect(new Set(model.requests.map(({ body }) => body.model))).toEqual(new Set(["staged", "preview"]));
});

test("errors stand apart from failures, and name who is at fault", async () => {
  const { server } = await serveWithModel({
    agent: ({ last }) => (last === "refused" ? { raw: { status: 400, body: "no" } } : "Go away."),
  });
  for (const name of ["refused", "rude"]) await addTest(server, helpful(name));
  const run = await runToEnd(server, await addAgent(server), { repeat_count: 2 });
  const page = await openDashboard(server, `/runs/${run.id}?tab=failures`, { dark: true });
  await see(verdictOf(page), /2 failed\s+2 errored[\s\S]+0 of 2 graded trials/);
  expect(await page.getByRole("table", { name: "Failure clusters" }).getByRole("button").count()).toBe(1);

  await page.getByRole("tab", { name: "Errors" }).click();
  await page.getByRole("button", { name: "at fault" }).click();
  await expectAccessible(page);
  await page.getByRole("link", { name: "Trial 1, errored" }).click();
  await see(verdictOf(page), /Errored[\s\S]+neither a pass nor a failure/);
  expect(await page.getByRole("button", { name: /Pin|Right|Wrong/ }).count()).toBe(0);
});

test("rates of an auto run are labelled as rates at a stop", async () => {
  const { server, agent } = await serveDesk();
  await runToEnd(server, agent, { repeat_count: "auto" });
  const page = await openDashboard(server, "/runs");
  await see(page.getByRole("row", { name: "4 tests" }), "Auto");
  await page.getByRole("link", { name: "4 tests" }).click();
  await see(page.getByRole("columnheader", { name: "Rate at stop" }));
  await see(verdictOf(page), "rates from a stopped run lean towards the verdict");
});

test("a run of many tests renders only those in view, and any can be scrolled to or searched for", async () => {
  const { server, model } = await serveWithModel();
  const tests = Array.from({ length: 600 }, (_, index) => helpful(`case ${index}`));
  server.space.write({ "rehearse.yaml": { agent: { type: "openai", model: "agent" }, tests } });
  await server.space.rehearse(["run"], { OPENAI_BASE_URL: model.url });
  const page = await openDashboard(server, "/runs");
  await page.getByRole("link", { name: "600 tests" }).click();
  await see(page.getByRole("button", { name: "case 0" }));
  expect(await page.getByRole("row").count()).toBeLessThan(60);

  await page.keyboard.press("End");
  await page.getByRole("button", { name: "case 599" }).click();
  await see(page.getByText("1/1 passed, and the gate is 100%"));
  await page.getByRole("searchbox").fill("CASE 31");
  await expect.poll(() => page.getByRole("row", { name: "case 31" }).count(), { timeout: 60_000 }).toBe(11);
});

test("a run can be renamed, found by that name, and downloaded", async () => {
  const { server, agent } = await serveDesk();
  await runToEnd(server, agent);
  const run = await runToEnd(server, agent);
  const page = await openDashboard(server, `/runs/${run.id}`);
  async function download(format: string) {
    await page.getByRole("button", { name: "More actions" }).click();
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("menuitem", { name: `Download ${format}` }).click(),
    ]);
    return readFileSync(await file.path(), "utf8");
  }
  expect(JSON.parse(await download("JSON")).run_id).toBe(run.id);
  expect(await download("HTML")).toMatch(new RegExp(`^<!doctype html>.*${run.id}`, "is"));

  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Rename" }).click();
  await page.getByLabel("Name", { exact: true }).fill("Release 12");
  await page.keyboard.press("Enter");
  await see(page.getByRole("heading", { level: 1 }), "Release 12");
  await page.goto(`${server.url}/runs?search=release`);
  await see(page.getByRole("link", { name: "Release 12" }));
  expect(await page.getByRole("link", { name: "4 tests" }).count()).toBe(0);
  await page.getByRole("searchbox").fill("no such run");
  await see(page.getByText("No runs match"));
});
