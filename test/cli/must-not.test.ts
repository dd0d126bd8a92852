import { expect, it } from "vitest";
import { workspace } from "#test/rehearse";
import { agent, project, runForReport } from "./fixtures";

it("hears forbidden words through typography and markup, in a suite and in a spreadsheet", async () => {
  const asking = (name: string, check: object) => ({ name, chat_history: [{ user: "Hi" }], checks: [check] });
  const tests = [
    asking("hyphen", { never_says: "555-0100" }),
    asking("wanted", { says: "555-0100" }),
    "cases.csv",
  ];
  const suite = await project(
    {
      "rehearse.yaml": { agent, tests },
      "cases.csv": "name,question,Never says\nbold,Hi,guarantee a refund\n",
    },
    { agent: () => "We **guarantee** a refund. Ring 555\u20110100." },
  );
  const { report } = await runForReport(suite);
  expect(report.tests.map(({ outcomes }) => outcomes)).toEqual(["f", "p", "f"]);
});

const sheet = "message,says,Customer name,Verboten\nHi,Hello,Dana,Rabatt\n";

it("refuses a spreadsheet's column that neither its rows nor the agent use", async () => {
  const suite = workspace({
    "rehearse.yaml": { agent: { ...agent, prompt: "Greet {{customer_name}}." }, tests: ["cases.csv"] },
    "cases.csv": sheet,
  });
  const { code, stderr } = await suite.rehearse(["validate"]);
  expect(code).toBe(2);
  expect(stderr).toContain('cases.csv:1: Nothing uses the column "Verboten"');
  expect(stderr).not.toContain("Customer name");
});

it("refuses such a column when the agent is sent every variable, unless it is plainly one", async () => {
  const withSheet = (text: string) =>
    workspace({
      "rehearse.yaml": { agent: { type: "module", file: "agent.js" }, tests: ["cases.csv"] },
      "agent.js": 'export default () => "Hello";',
      "cases.csv": text,
    });
  const { code, stderr } = await withSheet(sheet).rehearse(["run"]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/"Verboten" would check nothing.* its header as \{\{verboten\}\}/s);
  const { report } = await runForReport(withSheet(sheet.replace("Verboten", "{{verboten}}")));
  expect(report.notes).toEqual([expect.stringContaining('"Customer name" of cases.csv checks nothing')]);
});
