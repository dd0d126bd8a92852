import { expect, test } from "vitest";
import { argumentsOf } from "./call-arguments";
import { readTool } from "./read-tool";
import { toolSpecSchema } from "./schema";

const read = (spec: object) => readTool(toolSpecSchema.parse(spec));
const unused = { dynamic_variable: "", constant_value: "", is_system_provided: false, enum: null };

const booking = read({
  type: "webhook",
  name: "book",
  description: "Books a table.",
  api_schema: {
    url: "http://127.0.0.1:9/{venue}",
    method: "POST",
    path_params_schema: { venue: { type: "string", description: "Where", ...unused } },
    query_params_schema: { properties: { channel: { type: "string", constant_value: "phone" } } },
    request_body_schema: {
      type: "object",
      required: ["guests", "caller"],
      properties: {
        caller: { type: "object", properties: { id: { type: "string", dynamic_variable: "user_id" } } },
        legacy: { type: "string", is_omitted: true },
        guests: {
          type: "array",
          items: {
            type: "object",
            properties: { name: { type: "string" }, vip: { type: "boolean", constant_value: false } },
          },
        },
      },
    },
  },
});

test("a function tool is offered as it was written", () => {
  const written = {
    name: "f",
    strict: true,
    parameters: { type: "object", properties: { id: { default: null } } },
  };
  expect(read({ type: "function", function: written }).offered).toEqual(written);
});

test("a webhook is offered as one plain schema, without what the model does not fill", () => {
  expect(booking.offered).toEqual({
    name: "book",
    description: "Books a table.",
    parameters: {
      type: "object",
      properties: {
        guests: { type: "array", items: { type: "object", properties: { name: { type: "string" } } } },
        venue: { type: "string", description: "Where" },
      },
      required: ["guests", "venue"],
    },
  });
  expect(booking.webhook?.places).toMatchObject({ venue: "path", channel: "query", guests: "body" });
});

test("variables and constants are added to a call, over anything that the model wrote there", () => {
  const written = { arguments: '{"guests": [{"name": "Ada"}], "caller": {"id": "forged"}}' };
  expect(argumentsOf(written, booking, { user_id: "u1" })).toEqual({
    guests: [{ name: "Ada", vip: false }],
    caller: { id: "u1" },
    channel: "phone",
  });
});

test("what the model wrote for a filled argument is dropped when the variable has no value", () => {
  expect(argumentsOf({ arguments: '{"caller": {"id": "forged"}}' }, booking, {})).toEqual({
    caller: {},
    channel: "phone",
  });
});

test.each(["[]", "7", "null", '{"id": '])("%s is not a call's arguments", (written) => {
  expect(argumentsOf({ arguments: written }, undefined, {})).toBeUndefined();
});

test("list-shaped parameters read as a map does", () => {
  const tool = read({
    type: "client",
    name: "show",
    parameters: [
      { id: "page", type: "string", required: true, value_type: "llm_prompt", ...unused },
      {
        id: "user",
        type: "string",
        required: true,
        value_type: "dynamic_variable",
        dynamic_variable: "user_id",
      },
    ],
  });
  expect(tool.offered.parameters).toEqual({
    type: "object",
    properties: { page: { type: "string" } },
    required: ["page"],
  });
  expect(tool).toMatchObject({ filled: [{ path: ["user"], variable: "user_id" }], needsResult: false });
});

test("a transfer tool tells the model its numbers, and ends the conversation", () => {
  const transfers = [
    { transfer_destination: { type: "phone", phone_number: "+15550100" }, condition: "Billing" },
  ];
  const tool = read({
    type: "system",
    name: "transfer_to_number",
    params: { system_tool_type: "transfer_to_number", transfers },
  });
  expect(tool.offered.description).toContain("+15550100: Billing");
  expect(tool).toMatchObject({
    ends: "transfer",
    offered: { parameters: { properties: { transfer_number: {} } } },
  });
});
