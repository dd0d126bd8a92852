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

it("says which columns check nothing when the agent is sent every variable", async () => {
  const suite = workspace({
    "rehearse.yaml": { agent: { type: "module", file: "agent.js" }, tests: ["cases.csv"] },
    "agent.js": 'export default () => "Hello";',
    "cases.csv": sheet,
  });
  const { report } = await runForReport(suite);
  expect(report.notes).toContainEqual(expect.stringContaining('"Verboten" of cases.csv checks nothing'));
});
