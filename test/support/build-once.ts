import { execFileSync } from "node:child_process";

/** End-to-end tests drive the built product, so it must match the source. Each of vitest's projects calls this. */
export default function buildOnce(): void {
  if (process.env.REHEARSE_IS_BUILT) return;
  execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
  process.env.REHEARSE_IS_BUILT = "true";
}
