import pMap from "p-map";
import type { Browser, Page } from "playwright-core";
import { medianAndP95 } from "#core/statistics/percentiles";
import { grouped } from "#core/text/wording";
import { launchChromium } from "#test/chromium";
import type { Row } from "./measure";
import { withModel } from "./model-process";
import { type ServerProcess, withServer } from "./server-process";

const TESTS = 5000;
const VISITS = 5;
const FRAMES = 300;
/** A brisk flick of the wheel: 6,000 pixels a second. */
const PIXELS_A_FRAME = 100;

/** Resolves, in milliseconds since navigation began, once a frame with a test's row has been drawn. */
const untilRowsShow = `new Promise((resolve) => {
  setTimeout(resolve, 60000, Infinity);
  const look = () => document.querySelector("tbody[data-index]")?.textContent.includes("about order")
    ? setTimeout(() => resolve(performance.now()))
    : requestAnimationFrame(look);
  requestAnimationFrame(look);
})`;

/** Resolves to the time that each frame took, and how many had no row in the middle of the window. */
const scrollDown = `(async () => {
  const result = { times: [], blank: 0 };
  let last = await new Promise(requestAnimationFrame);
  while (result.times.length < ${FRAMES}) {
    scrollBy(0, ${PIXELS_A_FRAME});
    const now = await new Promise(requestAnimationFrame);
    result.times.push(now - last);
    last = now;
    if (!document.elementFromPoint(innerWidth / 2, innerHeight * 0.7).closest("tbody[data-index]")) result.blank += 1;
  }
  return { ...result, scrolled: scrollY };
})()`;

/** In a new profile, so with nothing cached. */
async function visit<Result>(
  browser: Browser,
  server: ServerProcess,
  path: string,
  use: (page: Page, ms: number) => Promise<Result>,
) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  try {
    await page.request.post(`${server.url}/v1/session`, { headers: server.headers });
    await page.goto(server.url + path, { waitUntil: "commit" });
    return await use(page, await page.evaluate<number>(untilRowsShow));
  } finally {
    await page.close();
  }
}

/** From now on, the CPU time of the page's main thread, which a busy machine distorts less than the clock. */
async function watchCpu(page: Page): Promise<() => Promise<number>> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  };
}

async function timeScrolling(page: Page, subject: string): Promise<Row> {
  const cpuSince = await watchCpu(page);
  const { times, blank, scrolled } = await page.evaluate<{
    times: number[];
    blank: number;
    scrolled: number;
  }>(scrollDown);
  if (scrolled < FRAMES * PIXELS_A_FRAME * 0.9)
    throw new Error(`${subject} scrolled only ${scrolled} pixels.`);
  const cpuMs = (await cpuSince()) / FRAMES;
  const { median = NaN, p95 = NaN } = medianAndP95(times) ?? {};
  return {
    workload: `Scrolling ${subject}, ${FRAMES} frames`,
    measured: `median ${median.toFixed(1)} ms, p95 ${p95.toFixed(1)} ms, ${cpuMs.toFixed(1)} ms of the page's CPU a frame, ${blank} blank`,
    target: "median of 60 frames a second, p95 of 30, none blank",
    met: median < 17 && p95 < 34 && blank === 0,
  };
}

async function timeView(
  browser: Browser,
  server: ServerProcess,
  subject: string,
  path: string,
): Promise<Row[]> {
  const open = () => visit(browser, server, path, async (_page, ms) => ms);
  const times = await pMap(Array.from({ length: VISITS }), open, { concurrency: 1 });
  const { median = NaN } = medianAndP95(times) ?? {};
  const opening = {
    workload: `Opening ${subject}, nothing cached`,
    measured: `median ${grouped(Math.round(median))} ms, slowest ${grouped(Math.round(Math.max(...times)))} ms`,
    target: "under 1 s",
    met: median < 1000,
  };
  return [opening, await visit(browser, server, path, (page) => timeScrolling(page, subject))];
}

async function fill({ call, finish }: ServerProcess): Promise<string> {
  const add = (_: unknown, index: number) =>
    call("/v1/convai/agent-testing/create", {
      name: `The customer asks about order ${index}`,
      tags: ["orders"],
      chat_history: [{ role: "user", message: `Where is my order ${index}?` }],
      success_condition: "Offers to help.",
    });
  await pMap(Array.from({ length: TESTS }), add, { concurrency: 16 });
  const { agent_id } = await call("/v1/convai/agents/create", { agent: { type: "openai", model: "agent" } });
  const everyTest = { tests: [{ test_id: "root" }], repeat_count: 10 };
  const { id } = await call(`/v1/convai/agents/${agent_id}/run-tests?summary_only=true`, everyTest);
  const { passed, failed } = await finish(id);
  if (passed + failed !== TESTS * 10) throw new Error(`Only ${passed + failed} trials were graded.`);
  return id;
}

async function timeViews(server: ServerProcess): Promise<Row[]> {
  const run = await fill(server);
  const browser = await launchChromium();
  try {
    return [
      ...(await timeView(browser, server, "a run of 50,000 trials", `/runs/${run}`)),
      ...(await timeView(browser, server, "a library of 5,000 tests", "/tests")),
    ];
  } finally {
    await browser.close();
  }
}

/** The built dashboard in Chromium, over a library of 5,000 tests and one run of them in which a tenth fail. */
export const dashboard = () =>
  withModel({ failures: 0.1 }, ({ environment }) => withServer(environment, timeViews));
