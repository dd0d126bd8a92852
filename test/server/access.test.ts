import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { routes } from "#api/route-table";
import { openWorkspace } from "#test/rehearse";
import { type Server, startServer } from "#test/server";

const space = openWorkspace();
let server: Server;
let readOnly: Record<string, string>;

beforeAll(async () => {
  server = await startServer({ space, args: ["--sign-in-link"] });
  readOnly = { authorization: `Bearer ${(await makeKey("read")).key}` };
});
afterAll(space.remove);

const makeKey = (access: string) => server.json("POST /v1/keys", { name: "test", access });

async function statusOf(line: string, headers: Record<string, string>, body?: unknown): Promise<number> {
  return (await server.request(line.replace(/\{\w+\}/g, "x"), body, headers)).status;
}

async function signIn(key: string, headers = {}) {
  const response = await server.request("POST /v1/session", undefined, { "xi-api-key": key, ...headers });
  const written = response.headers.get("set-cookie") ?? "";
  return { written, cookie: written.replace(/;.*/, "") };
}

// What a route declares about itself is not trusted here: an exception has to be added to these lists.
describe("the route table", () => {
  const lines = routes.map(({ method, path }) => `${method} ${path}`);
  const open = ["GET /v1/health"];
  const changeNothing = [
    "POST /v1/session",
    "DELETE /v1/session",
    "POST /v1/convai/agent-testing/summaries",
    "POST /v1/agents/{id}/check",
    "POST /v1/compare",
    "POST /v1/dependents",
    "POST /v1/tests/bulk-read",
    "POST /v1/trials/{id}/pin",
  ];

  it.each(lines.filter((line) => !open.includes(line)))("%s refuses a missing or wrong key", async (line) => {
    expect(await statusOf(line, {})).toBe(401);
    expect(await statusOf(line, { "xi-api-key": "rh_wrong" })).toBe(401);
  });

  const writing = lines.filter((line) => !line.startsWith("GET") && !changeNothing.includes(line));
  it.each(writing)("%s refuses a read-only key", async (line) => {
    // A signed route takes no key at all.
    expect([401, 403]).toContain(await statusOf(line, readOnly));
  });

  it("tells anyone that it is up, and lets a read-only key read", async () => {
    expect(await statusOf("GET /v1/health", {})).toBe(200);
    expect(await statusOf("GET /v1/hooks", readOnly)).toBe(200);
    expect(await statusOf("HEAD /v1/hooks", {})).toBe(401);
  });
});

describe("keys", () => {
  it("are listed without their value or hash", async () => {
    const { id, key } = await makeKey("write");
    const { keys } = await server.json("GET /v1/keys");
    expect(keys).toContainEqual({
      id,
      etag: expect.any(String),
      name: "test",
      access: "write",
      ends_with: key.slice(-4),
      created_at_unix_secs: expect.any(Number),
    });
    expect(keys[0]).toEqual({ id: "key_environment", name: "REHEARSE_API_KEY", access: "write" });
  });

  it("stop working when they are revoked, and so do their sessions", async () => {
    const { id, key } = await makeKey("write");
    const { cookie } = await signIn(key);
    expect(await statusOf("GET /v1/keys", { cookie })).toBe(200);
    await server.json(`DELETE /v1/keys/${id}`);
    expect(await statusOf("GET /v1/keys", { "xi-api-key": key })).toBe(401);
    expect(await statusOf("GET /v1/keys", { cookie })).toBe(401);
  });

  it("are made and revoked on the command line while the server runs", async () => {
    const key = (await space.rehearse(["keys", "create", "nightly", "--read-only"])).stdout.trim();
    expect(await statusOf("GET /v1/keys", { "xi-api-key": key })).toBe(200);
    expect(await statusOf("POST /v1/keys", { "xi-api-key": key })).toBe(403);
    const { stdout: listed } = await space.rehearse(["keys"]);
    expect(listed).toMatch(/read-only .* nightly/);
    expect(listed).not.toContain(key);
    expect((await space.rehearse(["keys", "revoke", "nightly"])).code).toBe(0);
    expect(await statusOf("GET /v1/keys", { "xi-api-key": key })).toBe(401);
    expect((await space.rehearse(["keys", "revoke", "nightly"])).code).toBe(2);
  });
});

describe("a session", () => {
  const newKey = { name: "from a page", access: "read" };

  it("lives in a cookie that scripts and other sites cannot use, and that is not the key", async () => {
    const { written } = await signIn(server.key);
    expect(written).toMatch(/HttpOnly; SameSite=Strict$/);
    expect(written).not.toContain(server.key);
    expect((await signIn(server.key, { "x-forwarded-proto": "https" })).written).toContain("; Secure");
  });

  it("writes only from the server's own origin", async () => {
    const { cookie } = await signIn(server.key);
    const write = (headers: object) => statusOf("POST /v1/keys", { cookie, ...headers }, newKey);
    expect(await write({ origin: server.url })).toBe(200);
    expect(await write({ "sec-fetch-site": "same-origin" })).toBe(200);
    expect(await write({})).toBe(403);
    expect(await write({ origin: "null" })).toBe(403);
    expect(await write({ origin: "http://127.0.0.1:1" })).toBe(403);
    expect(await write({ "sec-fetch-site": "same-site" })).toBe(403);
  });

  it("has its key's access, cannot renew itself, and ends on signing out", async () => {
    const { cookie } = await signIn((await makeKey("read")).key);
    const own = { cookie, origin: server.url };
    const whoAmI = await server.request("GET /v1/session", undefined, own);
    expect(await whoAmI.json()).toMatchObject({ key: { access: "read" } });
    expect(await statusOf("POST /v1/keys", own, newKey)).toBe(403);
    expect(await statusOf("POST /v1/session", own)).toBe(401);
    const out = await server.request("DELETE /v1/session", undefined, own);
    expect(out.headers.get("set-cookie")).toContain("Max-Age=0");
    expect(await statusOf("GET /v1/session", own)).toBe(401);
  });

  it("starts from the printed link only once, and leads to no other site", async () => {
    const link = /\/v1\/session\/link\S+/.exec(server.output())?.[0];
    expect(await statusOf(`GET ${link}&page=//example.com`, {})).toBe(422);
    const tries = await Promise.all(
      [1, 2, 3].map(() => server.request(`GET ${link}&page=/runs`, undefined, {})),
    );
    const pages = tries.map(({ headers }) => headers.get("location"));
    expect(pages.sort()).toEqual(["/?link=expired", "/?link=expired", "/runs"]);
    const cookies = tries.flatMap(({ headers }) => headers.getSetCookie());
    expect(cookies).toHaveLength(1);
    expect(await statusOf("GET /v1/session", { cookie: cookies.join() })).toBe(200);
  });
});
