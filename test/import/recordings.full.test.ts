import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import * as z from "zod";
import { parseJson } from "#core/data/json";
import { workspace } from "#test/rehearse";
import { type AgentReply, type ChatMessage, refusal, startStandInModel } from "#test/stand-in-model";
import { datasetPath, datasets, readRows } from "../datasets/dataset";
import { statusesIn } from "./fixtures";

const messageSchema = z.looseObject({
  role: z.string(),
  content: z.string().nullable(),
  tool_calls: z
    .array(z.looseObject({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }))
    .nullish()
    .transform((calls) => calls ?? undefined),
});
const runSchema = z.object({ id: z.string(), messages: z.array(messageSchema) });

const address = /[\w.]+@\w+(?:\.\w+)+/g;

/** Keys that are numbers would be sorted, and a stand-in sorts elsewhere. */
const withTextKeys = (json: string) => json.replace(/"(\d+)":/g, '"#$1":');

/** What a message says, apart from ids and the spacing of JSON. */
function meaningOf({ role, content, tool_calls }: ChatMessage): string {
  const calls = tool_calls?.map(({ function: call }) => [call.name, parseJson(call.arguments)]);
  return JSON.stringify([
    role,
    (role === "tool" && parseJson(withTextKeys(content ?? ""))) || content || "",
    calls,
  ]).replaceAll("\\n", " ");
}

/** An e-mail address, a date, a city of two words, a word or a number. */
const piece =
  /[\w.]+@\w+(?:\.\w+)+|\d{4}-\d\d-\d\d|\d\d\/\d\d\/\d{4}|[A-Z][a-z]+ \d\d?(?:st|nd|rd|th)?, \d{4}|(?:San|Los|New|Fort) [A-Z][a-z]+|[A-Za-z]+|\d+/g;

const spelling = (text: string) =>
  /^(\d\d\/|[A-Z][a-z]+ \d).*\d{4}$/.test(text)
    ? new Date(`${text.replace(/(?<=\d)[a-z]+/, "")} UTC`).toISOString().slice(0, 10)
    : text.toLowerCase();

/** Writes a recorded value as an agent would that saw `sent` in place of `real`: it copies it from the same place. */
function copier(real: string, sent: string): (value: string) => string {
  const [before = [], after = []] = [real, sent].map((text) => text.match(piece)?.map(spelling));
  return (value) => {
    const wanted = value.match(piece)?.map(spelling) ?? [];
    let at = before.findIndex((_piece, start) => wanted.every((one, index) => before[start + index] === one));
    if (at < 0) return value.replace(/\d{7,}/g, (number) => after[before.indexOf(number)] ?? number);
    return value.replace(piece, (written) => {
      const shown = after[at++] ?? "";
      if (shown === spelling(written)) return written;
      if (/^[A-Z]+$/.test(written)) return shown.toUpperCase();
      return /^[A-Z]/.test(written) ? shown.replace(/^./, (first) => first.toUpperCase()) : shown;
    });
  };
}

type Change = (argumentsText: string, copy: (value: string) => string) => string;

/**
 * An agent that gives the recording's next message. It refuses any history but the recorded one, in which words and
 * numbers may differ if `mayDiffer`. It knows nothing of the tests or of how they were made.
 */
async function startReplayer(runs: z.infer<typeof runSchema>[], change: Change, mayDiffer: boolean) {
  const model = await startStandInModel({
    record: false,
    agent({ body }): AgentReply | { raw: ReturnType<typeof refusal> } {
      const [system, ...history] = body.messages;
      const recorded = runs.find(({ id }) => system?.content === `Replay ${id}`)?.messages ?? [];
      const [sent = "", real = ""] = [history, recorded.slice(0, history.length)].map((all) =>
        all.map(meaningOf).join(),
      );
      const frameOf = (text: string) => (mayDiffer ? text.replace(piece, "*") : text);
      if (frameOf(sent) !== frameOf(real)) return { raw: refusal(400, "This is not the recorded history.") };
      const calls = recorded[history.length]?.tool_calls?.map(({ function: call }) => ({
        name: call.name,
        arguments: change(call.arguments, copier(real, sent)),
      }));
      return { calls };
    },
  });
  onTestFinished(model.close);
  return model.url;
}

describe.skipIf(!datasets).each([
  { name: "tau-airline", conversations: 128, calls: 783 },
  { name: "tau-retail", conversations: 69, calls: 529 },
])("$name", ({ name, conversations, calls }) => {
  async function importCalls(...flags: string[]) {
    const runs = readRows(datasetPath(name, "runs.jsonl"), runSchema);
    const space = workspace({
      "runs.jsonl": runs.map((run) => ({ ...run, variables: { recording: run.id } })),
      "rehearse.yaml": {
        agent: {
          type: "openai",
          model: "replayer",
          prompt: "Replay {{recording}}",
          tools: datasetPath(name, "tools.json"),
        },
        tests: ["calls.yaml"],
      },
    });
    const imported = await space.rehearse([
      "import",
      "runs.jsonl",
      "--all",
      "--type",
      "tool",
      "--out",
      "calls.yaml",
      ...flags,
    ]);
    expect(imported.stderr).toContain(`Wrote ${calls} tests`);
    async function statusesWith(change: Change) {
      const environment = {
        OPENAI_BASE_URL: await startReplayer(runs, change, !flags.includes("--keep-personal-data")),
      };
      const { stderr } = await space.rehearse(["run", "--json", "report.json"], environment);
      expect(stderr).not.toContain("calls.yaml:");
      return statusesIn(space.read("report.json"));
    }
    const made = runs.flatMap((run) => run.messages.flatMap((message) => message.tool_calls ?? []));
    return {
      statusesWith,
      yaml: space.read("calls.yaml"),
      made: made.map((call) => call.function.arguments),
    };
  }

  it("lists every conversation, and makes a simulation of each that validates", async () => {
    const agent = { type: "openai", model: "any", tools: datasetPath(name, "tools.json") };
    const { rehearse } = workspace({ "rehearse.yaml": { agent, judge: { model: "any" }, tests: ["tests"] } });
    const file = datasetPath(name, "runs.jsonl");
    const { stdout } = await rehearse(["import", file]);
    expect(readRows(file, runSchema).filter(({ id }) => stdout.includes(`\n${id} `))).toHaveLength(
      conversations,
    );
    await rehearse([
      "import",
      file,
      "--all",
      "--type",
      "simulation",
      "--criterion",
      "Follows the policy.",
      "--out",
      "tests",
    ]);
    expect(await rehearse(["validate"])).toMatchObject({
      stderr: "",
      stdout: expect.stringContaining(`${conversations} tests`),
    });
  });

  it("passes the test of every call against the recording, and fails it when the arguments are lost", async () => {
    const { statusesWith, made } = await importCalls("--keep-personal-data");
    expect(await statusesWith((recorded) => recorded)).toEqual({ passed: calls });
    const bare = made.filter((given) => given === "{}").length;
    expect(await statusesWith(() => "{}")).toEqual({
      failed: calls - bare,
      ...(bare > 0 && { passed: bare }),
    });
  });

  it("holds no recorded address by default, and passes when the agent uses the stand-ins it is shown", async () => {
    const { statusesWith, yaml } = await importCalls();
    const originals = new Set(readFileSync(datasetPath(name, "runs.jsonl"), "utf8").match(address));
    expect(originals.size).toBeGreaterThan(10);
    expect(yaml.match(address)?.filter((one) => !/^user\d+@example\.com$/.test(one))).toEqual([]);
    const asShown: Change = (recorded, copy) =>
      JSON.stringify(JSON.parse(recorded), (_key, value) =>
        typeof value === "string" ? copy(value) : value,
      );
    expect(await statusesWith(asShown)).toEqual({ passed: calls });
  });
});
