import { expect, it } from "vitest";
import { type Files, workspace } from "#test/rehearse";
import { agent, helpTest, judge, project } from "../cli/fixtures";
import { DEEP, DEEP_LIST, DEEP_OBJECT, deepened } from "./deep-json";
import { expectOrderly, helpSuite } from "./fixtures";

const suiteWith = (more: object) => ({
  "rehearse.yaml": { agent, judge, tests: [helpTest("hello")], ...more },
});
const deepTest = helpTest("deep", { dynamic_variables: { value: DEEP } });

function conversation(given: string, result: string) {
  const call = { id: "1", type: "function", function: { name: "lookup", arguments: given } };
  return [
    { role: "user", content: "Hello" },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "1", content: result },
    { role: "assistant", content: "I can help." },
  ];
}

const recorded = suiteWith({
  agent: { type: "recorded", file: "runs.jsonl" },
  tests: [{ name: "one", checks: [{ called: "lookup", with: { a: 1 } }] }],
});
const report = deepened({ run_id: "run_1", settings: { agent: { params: DEEP } }, tests: [] });
const chain = Array.from(
  { length: 1000 },
  (_, level) => `x-${level + 1}: &a${level + 1} [[[[[[[[[[*a${level}]]]]]]]]]]`,
);

const refusals: [what: string, command: string, files: Files][] = [
  ["a JSON suite", "run", { "rehearse.json": deepened({ agent, tests: [deepTest] }) }],
  ["a YAML suite", "run", { "rehearse.yaml": `x-deep: ${DEEP_LIST}` }],
  ["a chain of YAML aliases", "run", { "rehearse.yaml": ["x-0: &a0 []", ...chain].join("\n") }],
  ["a test file", "run", { ...suiteWith({ tests: ["test.json"] }), "test.json": deepened(deepTest) }],
  [
    "a tools file",
    "run",
    { ...suiteWith({ agent: { ...agent, tools: "tools.json" } }), "tools.json": DEEP_LIST },
  ],
  [
    "a spreadsheet's cell",
    "run",
    {
      ...suiteWith({ tests: ["cases.csv"] }),
      "cases.csv": `message,expected tool,arguments\nHello,lookup,"${DEEP_OBJECT.replaceAll('"', '""')}"\n`,
    },
  ],
  [
    "a recording",
    "run",
    { ...recorded, "runs.jsonl": deepened({ test: "one", messages: conversation(DEEP, "") }) },
  ],
  ["an ElevenLabs project", "run", { "agents.json": deepened({ agents: [DEEP] }) }],
  [
    "labels",
    "calibrate --labels labels.jsonl",
    {
      ...suiteWith({}),
      "labels.jsonl": deepened({
        messages: conversation(DEEP, ""),
        reply: "No.",
        criterion: "Helps.",
        pass: true,
      }),
    },
  ],
  ["a report to compare", "compare a.json a.json", { "a.json": report }],
  ["a baseline", "run --baseline a.json", { ...helpSuite(), "a.json": report }],
  [
    "a conversation to import",
    "import a.json --all --no-draft",
    { "a.json": deepened(conversation(DEEP, "")) },
  ],
];

it.each(refusals)("refuses %s nested 10,000 deep", async (_what, command, files) => {
  const exit = await workspace(files).rehearse(command.split(" "));
  expectOrderly(exit, 2);
  expect(exit.stderr).toMatch(/nested|deep|limit/);
});

it("grades a recording whose arguments and result are text that nests 10,000 deep", async () => {
  const messages = conversation(DEEP_OBJECT, DEEP_OBJECT);
  const space = await project({ ...recorded, "runs.jsonl": { test: "one", messages } });
  expectOrderly(await space.rehearse(["run"]), 1);
});

it.each(["tool", "llm", "simulation"])("imports a %s test from such text, or says why not", async (type) => {
  const space = workspace({ "a.json": conversation(DEEP_OBJECT, DEEP_OBJECT) });
  expectOrderly(
    await space.rehearse(["import", "a.json", "--all", "--type", type, "--no-draft", "--out", "a.yaml"]),
    0,
    2,
  );
});

it.each([
  ["lists", (alias: string) => `[${Array(10).fill(alias).join(", ")}]`, "Aliases expand"],
  ["merge keys", (alias: string) => `{ <<: [${Array(10).fill(alias).join(", ")}] }`, "Aliases expand"],
  ["keys", (alias: string) => `{ ? [${Array(10).fill(alias).join(", ")}] : 1 }`, "A key must be text"],
])("refuses a YAML alias bomb made of %s", async (_kind, tenfold, cause) => {
  const levels = Array.from(
    { length: 12 },
    (_, level) => `x-${level + 1}: &a${level + 1} ${tenfold(`*a${level}`)}`,
  );
  const exit = await workspace({ "rehearse.yaml": ["x-0: &a0 { a: b }", ...levels].join("\n") }).rehearse([
    "run",
  ]);
  expectOrderly(exit, 2);
  expect(exit.stderr).toMatch(new RegExp(String.raw`rehearse\.yaml:\d+: ${cause}`));
});
