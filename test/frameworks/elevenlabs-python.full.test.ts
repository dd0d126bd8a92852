import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { beforeAll, expect, it } from "vitest";
import { frameworksPython } from "#test/python-frameworks";
import { cleanEnvironment } from "#test/rehearse";
import { sdkScenarioScript } from "#test/sdk-scenario";
import { serveWithModel } from "../api/served";

const scenario = fileURLToPath(new URL("elevenlabs_sdk.py", import.meta.url));

let python: string;
beforeAll(async () => {
  python = await frameworksPython();
});

it("ElevenLabs' Python SDK drives every supported method with only its base URL changed", async () => {
  const { server } = await serveWithModel(sdkScenarioScript);
  const { stdout } = await promisify(execFile)(python, [scenario, server.url, server.key], {
    env: cleanEnvironment(),
  });
  expect(stdout).toBe("3 runs\n");
});
