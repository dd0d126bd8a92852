import { describe, expect, it } from "vitest";
import type { Condition, Key, Ports } from "#pipeline/ports";
import { appOn, type Send } from "./app-in-process";

export const TESTS = "/v1/convai/agent-testing";
export const AGENTS = "/v1/convai/agents";

export const aTest = (name: string, fields: object = {}) => ({
  name,
  chat_history: [{ role: "user", message: "hi" }],
  checks: [{ says: "help" }],
  ...fields,
});
export const anAgent = (name: string) => ({ name, agent: { type: "openai", model: "agent" } });

interface Kind {
  /** Makes what a document needs first, and says where documents are made and found. */
  prepare(send: Send): Promise<{ create: string; home: string; body(name: string): object }>;
  method: "PUT" | "PATCH";
  list: string;
  /** The field of the answer that holds a new id. */
  id?: string;
  /** Lists start with this many. */
  others?: number;
  /** It cannot be deleted. */
  isKept?: boolean;
}

const plain =
  (home: string, body: (name: string) => object, create = home) =>
  async () => ({ create, home, body });

export const kinds: Record<string, Kind> = {
  test: { prepare: plain(TESTS, aTest, `${TESTS}/create`), method: "PUT", list: TESTS },
  folder: {
    prepare: plain(`${TESTS}/folders`, (name) => ({ name })),
    method: "PATCH",
    list: `${TESTS}?types=folder`,
  },
  agent: {
    prepare: plain(AGENTS, anAgent, `${AGENTS}/create`),
    method: "PATCH",
    list: AGENTS,
    id: "agent_id",
  },
  branch: {
    async prepare(send) {
      const { body } = await send(`PUT ${AGENTS}/agent_a`, anAgent("A"));
      const home = `${AGENTS}/agent_a/branches`;
      return { create: home, home, body: (name) => ({ name, parent_version_id: body.version_id }) };
    },
    method: "PATCH",
    list: `${AGENTS}/agent_a/branches`,
    id: "created_branch_id",
    others: 1,
    isKept: true,
  },
  tool: {
    prepare: plain("/v1/convai/tools", (name) => ({ tool_config: { type: "client", name } })),
    method: "PATCH",
    list: "/v1/convai/tools",
  },
  "environment variable": {
    prepare: plain("/v1/convai/environment-variables", (name) => ({
      type: "string",
      label: "host",
      values: { production: name },
    })),
    method: "PATCH",
    list: "/v1/convai/environment-variables",
  },
  hook: {
    async prepare(send) {
      await send(`PUT ${AGENTS}/agent_a`, anAgent("A"));
      await send(`PUT ${TESTS}/test_a`, aTest("a"));
      return {
        create: "/v1/hooks",
        home: "/v1/hooks",
        body: (name) => ({ name, agent_id: "agent_a", tests: ["test_a"] }),
      };
    },
    method: "PUT",
    list: "/v1/hooks",
  },
  subscription: {
    prepare: plain("/v1/subscriptions", (name) => ({ url: `http://127.0.0.1:9/${name}` })),
    method: "PATCH",
    list: "/v1/subscriptions",
  },
};

/** A process whose first conditional write waits for a rival to finish, and so comes after all its own reads. */
export function overtaken(ports: Ports, rival: () => Promise<unknown>): Send {
  let race: Promise<unknown> | undefined;
  const late =
    <Target extends Key>(write: (target: Target, condition?: Condition) => Promise<boolean>) =>
    async (target: Target, condition?: Condition) => {
      if (condition) race ??= rival();
      await race;
      return write(target, condition);
    };
  return appOn({
    ...ports,
    table: { ...ports.table, put: late(ports.table.put), delete: late(ports.table.delete) },
  });
}

export const ifMatch = (etag: string) => ({ "if-match": etag });

/** That no edit is lost, and nothing is made twice, on a back end. `open` gives empty ports. */
export function describeDocuments(name: string, open: () => Promise<Ports>): void {
  describe.each(Object.entries(kinds))(`${name}: a stored %s`, (_noun, kind) => {
    async function start() {
      const ports = await open();
      const send = appOn(ports);
      const { create, home, body } = await kind.prepare(send);
      const make = (from: Send, text: string, headers = {}) => from(`POST ${create}`, body(text), headers);
      const count = async () =>
        Object.values((await send(`GET ${kind.list}`)).body).find(Array.isArray)?.length;
      return { ports, send, home, body, make, count };
    }

    async function withOne() {
      const { ports, send, home, body, make } = await start();
      const path = `${home}/${(await make(send, "first")).body[kind.id ?? "id"]}`;
      const read = () => send(`GET ${path}`);
      const write = (from: Send, text: string, headers = {}) =>
        from(`${kind.method} ${path}`, body(text), headers);
      return { ports, send, path, read, write, seen: ifMatch((await read()).etag) };
    }

    it("is written by exactly one of several processes that read the same ETag", async () => {
      const { ports, read, write, seen } = await withOne();
      const answers = await Promise.all(
        [0, 1, 2, 3].map((racer) => write(appOn(ports), `racer${racer}`, seen)),
      );
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412]);
      const winner = answers.findIndex(({ status }) => status === 200);
      const stored = await read();
      expect(JSON.stringify(stored.body)).toContain(`racer${winner}`);
      expect(stored.etag).toBe(answers[winner]?.etag);
      expect(stored.etag).toMatch(/^"\w+"$/);
    });

    it("refuses a write that is overtaken after its last read, unless it expects nothing", async () => {
      const { ports, send, read, write, seen } = await withOne();
      const refused = await write(
        overtaken(ports, () => write(send, "rival")),
        "mine",
        seen,
      );
      expect(refused).toMatchObject({ status: 412, body: { detail: { status: "document_changed" } } });
      expect(JSON.stringify((await read()).body)).toContain("rival");

      await write(
        overtaken(ports, () => write(send, "another")),
        "blind",
      );
      expect(JSON.stringify((await read()).body)).toContain("blind");
    });

    if (!kind.isKept) {
      it("is not deleted over an edit, nor brought back by one", async () => {
        const { ports, send, path, read, write, seen } = await withOne();
        const late = overtaken(ports, () => write(send, "rival"));
        expect((await late(`DELETE ${path}`, undefined, seen)).status).toBe(412);

        const fresh = ifMatch((await read()).etag);
        const stranded = await write(
          overtaken(ports, () => send(`DELETE ${path}`, undefined, fresh)),
          "mine",
          fresh,
        );
        expect(stranded).toMatchObject({ status: 412, body: { detail: { status: "document_deleted" } } });
        expect((await read()).status).toBe(404);
      });
    }

    it("is made once for an Idempotency-Key, and every repeat gets the same answer", async () => {
      const { ports, send, make, count } = await start();
      const key = { "idempotency-key": "once" };
      const together = await Promise.all([0, 1, 2].map(() => make(appOn(ports), "first", key)));
      const later = await make(send, "first", key);
      expect(later.status).toBe(200);
      expect(together).toEqual([later, later, later]);
      expect((await make(send, "second", key)).status).toBe(422);
      expect(await count()).toBe(1 + (kind.others ?? 0));
    });
  });

  it(`${name}: a folder is not deleted with a test that arrives at the last moment`, async () => {
    const ports = await open();
    const send = appOn(ports);
    const folder = await send(`PATCH ${TESTS}/folders/outer`, { name: "outer" });
    await send(`PUT ${TESTS}/test_a`, aTest("a"));
    const late = overtaken(ports, () =>
      send(`POST ${TESTS}/bulk-move`, { entity_ids: ["test_a"], move_to: "outer" }),
    );
    expect(
      (await late(`DELETE ${TESTS}/folders/outer?force=true`, undefined, ifMatch(folder.etag))).status,
    ).toBe(412);
    expect((await send(`GET ${TESTS}/test_a`)).status).toBe(200);
  });
}
