import { expect, test } from "vitest";
import { secretNamesIn } from "./places";

test("finds every secret that documents name, and none in their data", () => {
  const agent = {
    type: "http",
    headers: { A: { secret: "header" } },
    request: { list: [{ key: { secret: "body" } }] },
    environments: { headers: { dynamic_variables: { token: { secret: "variable" } } } },
  };
  const tool = { tool_config: { api_schema: { request_headers: { A: { secret_id: "tool" } } } } };
  const variable = { label: "key", values: { production: { secret_id: "environment" } } };
  const judge = { model: "m", api_key: { secret: "key" }, params: { extra: { secret: "params" } } };
  const data = { checks: [{ with: { headers: { A: { secret: "check" } } } }] };
  expect([...secretNamesIn([agent, tool, variable, judge, data])].join(" ")).toBe(
    "header body variable tool environment key params",
  );
});
