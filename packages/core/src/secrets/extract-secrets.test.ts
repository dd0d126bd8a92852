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

const taken = (document: object) => Object.values(extract(document).secrets);

test.each([
  ["x-vercel-protection-bypass", "opensesame", true],
  ["X-Gate", "4821", true],
  ["X-Client-Id", "0f8fad5b-d9cb-469f-a165-70867728950e", true],
  ["X-Session-Id", "abc", true],
  ["Accept-Language", "pl-PL", false],
  ["anthropic-version", "2023-06-01", false],
  ["X-Customer-Id", "CUST-12345", false],
  ["X-Debug", "true", false],
])("the header %s: %s is a secret: %s", (name, value, isSecret) => {
  expect(taken({ headers: { [name]: value } })).toEqual(isSecret ? [value] : []);
});

test.each([
  ["/webhook/0f8fad5b-d9cb-469f-a165-70867728950e/chat", ["0f8fad5b-d9cb-469f-a165-70867728950e"]],
  ["/bot123456:ABC-DEF1234ghIkl/send", ["bot123456:ABC-DEF1234ghIkl"]],
  ["/t/Zq81xTkP/chat?Xk29fjQ0aPl3mZ7tRw", ["Zq81xTkP", "Xk29fjQ0aPl3mZ7tRw"]],
  ["/v1beta1/get_available_appointments/{order_id}/{{conversation_id}}", []],
  ["/openai/deployments/gpt-4o-mini/getOrderStatus?api-version=2024-10-21", []],
])("takes from the path %s just %j", (path, values) => {
  expect(taken({ url: `http://127.0.0.1${path}` })).toEqual(values);
});

test("a body gives up its credentials, and keeps its settings and plain data", () => {
  const plain = {
    model: "claude-sonnet-4-20250514",
    output_key: "answer",
    token_type: "bearer",
    max_tokens: 100,
    context: { env: "staging" },
    system: "You help with order 1234567890123456.",
  };
  const request = { ...plain, apiKey: "hush", tokens: ["Xk29fjQ0aPl3mZ7tRw"], auth: "Bearer hush-2" };
  const { document, secrets } = extract({ request });
  expect(Object.values(secrets)).toEqual(["hush", "Xk29fjQ0aPl3mZ7tRw", "hush-2"]);
  expect(document.request).toMatchObject({ ...plain, auth: { secret: "request.auth", prefix: "Bearer " } });
});

test("a variable that fills a header is a secret, unless it is an identity or is said aloud", () => {
  const agent = {
    prompt: "You work at {{shop}}.",
    headers: {
      "X-A": "{{door}}",
      "X-B": "{{shop}}",
      "X-C": "{{customer_id}}",
      Authorization: "Bearer {{user}}",
    },
    dynamic_variables: { door: "hush-1", shop: "Acme Ltd", customer_id: "CUST-12345", user: "hush-2" },
  };
  expect(taken(agent)).toEqual(["hush-1", "hush-2"]);
});

test("a picture's address is no endpoint, and a second reading takes nothing more", () => {
  const avatar = { url: "https://127.0.0.1/0f8fad5b-d9cb-469f-a165-70867728950e.png" };
  expect(taken({ platform_settings: { widget: { avatar } } })).toEqual([]);
  const { document } = extract({ ...avatar, headers: { Cookie: "a={{a}}; b=hush-hush" } });
  expect(extract(document)).toEqual({ document, secrets: {} });
});
