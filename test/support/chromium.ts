import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { type Browser, chromium } from "playwright-core";
import { requireFullSuite } from "./full-suite";
import { onPath } from "./on-path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** Without these Chromium calls its maker's servers at every start. */
const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--disable-gpu",
  "--no-first-run",
];

const installed = () => onPath(...NAMES) ?? [chromium.executablePath()].find(existsSync);

function install(): void {
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { stdio: "inherit" });
  if (process.getuid?.() === 0 && onPath("apt-get")) {
    run("apt-get", "update", "--quiet");
    run("apt-get", "install", "--yes", "--quiet", "--no-install-recommends", "chromium", "fonts-liberation");
  } else {
    run("npx", "--no", "playwright-core", "install", "--no-shell", "chromium");
  }
}

/** The browser that REHEARSE_CHROMIUM names, or one on PATH, or else one that is installed now. */
function findChromium(): string {
  requireFullSuite("a browser");
  const found = process.env.REHEARSE_CHROMIUM || installed();
  if (found) return found;
  install();
  const fresh = installed();
  if (!fresh) throw new Error("Chromium could not be installed. Put it on PATH, or set REHEARSE_CHROMIUM.");
  return fresh;
}

export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: findChromium(), args: OFFLINE });
}

/** Vitest's global set-up: installs it once, before test files start side by side. */
export function setup(): void {
  findChromium();
}
