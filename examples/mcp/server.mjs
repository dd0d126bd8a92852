// An ordinary MCP server. Nothing in it knows of Rehearse.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as z from "zod";

const server = new McpServer({ name: "orders", version: "1.0.0" });
server.registerTool(
  "lookup_order",
  { description: "Find where an order is.", inputSchema: { order_id: z.string() } },
  ({ order_id }) => ({ content: [{ type: "text", text: `${order_id} was delivered.` }] }),
);
await server.connect(new StdioServerTransport());
