import { expect, test } from "vitest";
import { agentSchema } from "../agents/schema";
import { extractSecrets } from "./extract-secrets";

const extract = <Document>(document: Document) => extractSecrets(document, (path) => path.join("."));

test("no credential is left anywhere in an agent, which is still an agent", () => {
  const tool = {
    type: "webhook",
    name: "lookup",
    dynamic_variables: { dynamic_variable_placeholders: { secret__default: "hush-1" } },
    api_schema: { url: "https://me:hush-2@127.0.0.1/", request_headers: { "X-Api-Key": "hush-3" } },
  };
  const agent = {
    type: "http",
    url: "http://127.0.0.1/chat",
    headers: { Authorization: "Bearer hush-4", Cookie: "user={{name}}; id=hush-5-abcdef" },
    dynamic_variables: { secret__token: "hush-6", name: "Ada" },
    tools: [tool, { tool_config: { ...tool, name: "other" } }],
    environments: {
      staging: { headers: { "x-auth-token": "hush-7" }, dynamic_variables: { secret__token: "hush-8" } },
    },
  };
  const { document, secrets } = extract(agent);
  expect(JSON.stringify(agentSchema.parse(document))).not.toContain("hush");
  expect(document.headers.Authorization).toEqual({ secret: "headers.Authorization", prefix: "Bearer " });
  expect(secrets["headers.Authorization"]).toBe("hush-4");
  expect(secrets["environments.staging.dynamic_variables.secret__token"]).toBe("hush-8");
  expect(agent.headers.Authorization).toBe("Bearer hush-4");
});

test("a login in a URL becomes Basic authentication", () => {
  // The pair and its encoding are the example of RFC 7617.
  const { document, secrets } = extract({
    model: "m",
    base_url: "http://Aladdin:open%20sesame@127.0.0.1/v1",
  });
  expect(document).toEqual({
    model: "m",
    base_url: "http://127.0.0.1/v1",
    headers: { Authorization: { secret: "headers.Authorization", prefix: "Basic " } },
  });
  expect(secrets).toEqual({ "headers.Authorization": "QWxhZGRpbjpvcGVuIHNlc2FtZQ==" });
});

test("references, templates, plain headers and a test's data stay as they are", () => {
  const document = {
    headers: {
      Authorization: "Bearer {{ secret__token }}",
      "X-Key": { env: "KEY" },
      Accept: "application/json",
    },
    dynamic_variables: { secret__token: { env: "TOKEN" } },
    checks: [{ called: "fetch", with: { headers: { Authorization: "none" } } }],
  };
  expect(extract(document)).toEqual({ document, secrets: {} });
});

test("the headers of a call in a pulled history are taken out", () => {
  const details = { headers: { authorization: "hush" } };
  const { document } = extract({ chat_history: [{ tool_calls: [{ tool_details: details }] }] });
  expect(JSON.stringify(document)).not.toContain("hush");
});

test("a key in a URL's query becomes a secret variable, and other parameters stay", () => {
  const { document, secrets } = extract({
    url: "http://127.0.0.1/chat?region=eu-central&code=hush%2Bhush%3D&key=id",
  });
  const [, variable = ""] =
    /^http:\/\/127.0.0.1\/chat\?region=eu-central&code=\{\{(secret__\w+)\}\}&key=id$/.exec(document.url) ??
    [];
  expect(document).toMatchObject({ dynamic_variables: { [variable]: { secret: "url.0" } } });
  expect(secrets).toEqual({ "url.0": "hush+hush=" });
});

test("a credential added to a document that was read before takes no other's variable", () => {
  const first = extract({ headers: { Cookie: "user={{name}}; id=hush-first" } }).document;
  const { document, secrets } = extract({
    ...first,
    headers: { Cookie: `${first.headers.Cookie}; x=hush-second` },
  });
  expect(new Set(document.headers.Cookie.match(/secret__\w+/g)).size).toBe(2);
  expect(secrets).toEqual({ "headers.Cookie.1": "hush-second" });
});
