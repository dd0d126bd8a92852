import { expect, test } from "vitest";
import { readServerSettings } from "./settings";

const required = { REHEARSE_SECRET_KEY: "k".repeat(32) };

test("nothing is allowed by default, and an empty variable is not set", () => {
  const settings = readServerSettings({ ...required, REHEARSE_API_KEY: " ", REHEARSE_ALLOW_REAL_TOOLS: "" });
  expect(settings).toMatchObject({ allowRealTools: false, allowPrivateAddresses: false, apiKey: undefined });
});

test("lists are read as people type them", () => {
  const settings = readServerSettings({
    ...required,
    REHEARSE_MODEL_MAP: "gemini-2.5-flash = qwen3:8b, *=org/model,",
    REHEARSE_WITHOUT: "guardrails, knowledge_base",
    REHEARSE_ALLOW_REAL_TOOLS: "1",
    REHEARSE_PUBLIC_URL: "https://rehearse.example.com/",
  });
  expect(settings).toMatchObject({
    modelMap: { "gemini-2.5-flash": "qwen3:8b", "*": "org/model" },
    without: ["guardrails", "knowledge_base"],
    allowRealTools: true,
    publicUrl: "https://rehearse.example.com",
  });
});

test.each([
  ["REHEARSE_SECRET_KEY", "short"],
  ["REHEARSE_SECRET_KEY", ""],
  ["REHEARSE_MODEL_MAP", "gpt-5"],
  ["REHEARSE_ALLOW_PRIVATE_ADDRESSES", "maybe"],
  ["OPENAI_BASE_URL", "localhost:11434"],
])("%s=%s is refused by name", (name, value) => {
  expect(() => readServerSettings({ ...required, [name]: value })).toThrow(`${name} must`);
});
