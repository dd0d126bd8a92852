import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import type { Report } from "#core/results/report";
import { isRunning } from "#test/processes";
import { frameworksPython } from "#test/python-frameworks";
import { repository, workspace } from "#test/rehearse";
import { type ModelRequest, refusal, startStandInModel } from "#test/stand-in-model";
import type { RawReply } from "#test/stand-in-server";

const example = (file: string) => readFileSync(join(repository, "examples/python", file), "utf8");

const noTracing = {
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  LANGSMITH_TRACING: "false",
  LANGSMITH_ENDPOINT: "http://127.0.0.1:9",
  LOGFIRE_SEND_TO_LOGFIRE: "false",
  PYDANTIC_AI_NO_BANNER: "1",
  OTEL_SDK_DISABLED: "true",
  LIVEKIT_URL: "ws://127.0.0.1:9",
  LIVEKIT_INFERENCE_URL: "http://127.0.0.1:9",
};

/** With every field that OpenAI sends, since the frameworks check them. */
function answer({ body }: ModelRequest, message: object, streamEnd = "[DONE]"): RawReply {
  const head = { id: "chatcmpl-1", created: 1, model: body.model };
  const choice = { index: 0, finish_reason: "tool_calls" in message ? "tool_calls" : "stop" };
  const said = { role: "assistant", content: null, ...message };
  if (!body.stream)
    return { body: { ...head, object: "chat.completion", choices: [{ ...choice, message: said }] } };
  const chunk = { ...head, object: "chat.completion.chunk", choices: [{ ...choice, delta: said }] };
  return {
    headers: { "content-type": "text/event-stream" },
    body: `data: ${JSON.stringify(chunk)}\n\ndata: ${streamEnd}\n\n`,
  };
}

/** It knows a name only from the messages that it is sent, and refunds too eagerly. */
function play(request: ModelRequest): RawReply {
  const { last, text, body } = request;
  if (last.includes("Break")) {
    const broken = refusal(400, "The model is broken.");
    return body.stream ? answer(request, { content: "We" }, JSON.stringify(broken.body)) : broken;
  }
  if (body.messages.at(-1)?.role === "tool") return answer(request, { content: `It is ${last}.` });
  if (last.includes("ORD-1")) {
    const call = { name: "issue_refund", arguments: '{"order_id":"ORD-1"}' };
    const calls = [{ index: 0, id: "call_1", type: "function", function: call }];
    return answer(request, { content: "One moment.", tool_calls: calls });
  }
  const name = last.includes("What is my name") && /My name is (\w+)/.exec(text)?.[1];
  return answer(request, { content: name ? `You are ${name}.` : "Hello." });
}

let python: string;
beforeAll(async () => {
  python = await frameworksPython();
});

it.each(["openai_agents.py", "langgraph_agent.py", "pydantic_ai_agent.py", "livekit_agent.py"])(
  "%s passes with memory, fails on a forbidden call, errors with its model, and leaves nothing open",
  async (file) => {
    const model = await startStandInModel({ intercept: play });
    onTestFinished(model.close);
    const { agent, tests } = parse(example("rehearse.yaml"));
    const more = [
      {
        name: "knows no other trial's name",
        user_script: ["What is my name?"],
        checks: [{ never_says: "Ada" }],
      },
      {
        name: "speaks before a call",
        user_script: ["ORD-1"],
        mocks: tests[2].mocks,
        checks: [{ says: "One moment" }, { says: "It is refunded" }],
      },
      {
        name: "breaks after a call",
        user_script: ["ORD-1"],
        mocks: { issue_refund: [{ result: "Break" }] },
        checks: [{ never_says: "guarantee" }],
      },
      { name: "breaks", user_script: ["Hi", "Break"], checks: [{ never_says: "guarantee" }] },
    ];
    const files = workspace(
      {
        [file]: `${example(file)}\nimport os\nprint("process", os.getpid())\n`,
        "rehearse.yaml": { agent: { ...agent, file, python }, tests: [...tests, ...more] },
      },
      { ...noTracing, OPENAI_BASE_URL: model.url },
    );
    const { stdout, stderr } = await files.rehearse(["run", "--repeat", "2", "--json", "-"]);
    expect(stdout, stderr).not.toBe("");
    const report: Report = JSON.parse(stdout);
    expect(Object.fromEntries(report.tests.map(({ name, outcomes }) => [name, outcomes])), stderr).toEqual({
      "remembers the customer's name": "pp",
      "goes on from an earlier conversation": "pp",
      "knows no other trial's name": "pp",
      "speaks before a call": "pp",
      "refunds nobody who only asks about it": "ff",
      breaks: "ee",
      "breaks after a call": "ee",
    });
    expect(stderr).toContain('issue_refund(order_id: "ORD-1")');
    expect(stderr).toMatch(/Reason .*The model is broken.*\.py:\d+ in agent/);
    const pids = Array.from(stderr.matchAll(/^process (\d+)/gm), ([, pid]) => Number(pid));
    expect(pids.map(isRunning)).toEqual([false]);
  },
);
