import { defaultExclude, defineConfig } from "vitest/config";

/** Tests that are slow, or need more than Node. `npm test` runs all others, and `npm run test:full` adds these. */
const inBrowser = "test/web/**/*.test.ts";
const full = ["test/{aws,datasets,hardship}/**/*.test.ts", "{packages,test}/**/*.full.test.ts"];

const quick = {
  exclude: [...defaultExclude, inBrowser, ...full],
  env: { REHEARSE_QUICK_SUITE: "true" },
  // Files share a process, since loading the source again for each takes longer than most files' tests.
  isolate: false,
};
const build = "test/support/build-once.ts";

export default defineConfig({
  test: {
    env: { AWS_EC2_METADATA_DISABLED: "true" },
    maxWorkers: "100%",
    testTimeout: 180_000,
    hookTimeout: 600_000,
    projects: [
      { name: "quick:unit", include: ["packages/**/*.test.ts"], testTimeout: 60_000, ...quick },
      { name: "quick:end-to-end", include: ["test/**/*.test.ts"], globalSetup: [build], ...quick },
      { name: "full", include: full, exclude: [...defaultExclude, inBrowser], globalSetup: [build] },
      { name: "full:browser", include: [inBrowser], globalSetup: [build, "test/support/chromium.ts"] },
    ].map((test) => ({ extends: true, test })),
  },
});
