import { expect, test } from "vitest";
import { expectAccessible, openDashboard } from "#test/browser";
import { AGENTS, addAgent, serveWithModel } from "../api/served";
import { field, openTab, pick, save } from "./library-fixtures";

test("an agent's tools can come from an MCP server", async () => {
  const { server } = await serveWithModel();
  const id = await addAgent(server, { type: "openai", model: "agent" });
  const page = await openDashboard(server, `/agents/${id}`);
  await openTab(page, "Tools");
  await pick(page, "Add tool", "MCP server");
  await field(page, "URL").fill(`${server.url}/mcp`);
  await expectAccessible(page);
  await save(page);
  expect((await server.json(`GET ${AGENTS}/${id}`)).agent.tools).toEqual({ mcp: `${server.url}/mcp` });
});
