import { monotonicNow } from "#engine/calls/clock";
import type { Message, Queue, Receipt } from "#pipeline/ports";
import type { Database, Statement } from "./database";

const READ_AHEAD = 256;

export interface Delivery {
  id: number;
  group: string;
  body: string;
  /** How often handling it has thrown in this process. The consumer keeps count. */
  failures: number;
}

interface Group {
  /** Messages up to this id have been read from the database. */
  cursor: number;
  exhausted: boolean;
  ready: Delivery[];
  delayed: Set<NodeJS.Timeout>;
  inFlight: number;
}

/**
 * One owner's messages. Only that owner consumes them, so receiving writes nothing: a message stays in the
 * database until it is done, and whoever next holds the owner's lock gets it again.
 */
export class SqliteQueue implements Queue {
  /** Called when `receive` may have something new. */
  onReady = () => {};

  readonly #database: Database;
  readonly #owner: string;
  readonly #groups = new Map<string, Group>();
  readonly #insert: Statement<never>;
  readonly #select: Statement<{ id: number; body: string; due_at: number }>;
  readonly #postpone: Statement<never>;
  readonly #remove: Statement<never>;

  constructor(database: Database, owner: string) {
    this.#database = database;
    this.#owner = owner;
    this.#insert = database.prepare(`INSERT INTO messages (owner, queue_group, body, due_at)
      SELECT ?, value ->> 0, value ->> 1, value ->> 2 FROM json_each(?)`);
    this.#select = database.prepare(`SELECT id, body, due_at FROM messages
      WHERE owner = ? AND queue_group = ? AND id > ? ORDER BY id LIMIT ${READ_AHEAD}`);
    this.#postpone = database.prepare("UPDATE messages SET due_at = ? WHERE id = ?");
    this.#remove = database.prepare("DELETE FROM messages WHERE id = ?");
    const groups = database.prepare<{ name: string }>(
      "SELECT DISTINCT queue_group AS name FROM messages WHERE owner = ?",
    );
    for (const { name } of groups.all(owner)) this.#group(name);
  }

  async send(messages: Message[]): Promise<void> {
    const now = monotonicNow();
    const rows = messages.map(({ group, body, delayMs }) => [
      group,
      body,
      delayMs ? Math.ceil(now + delayMs) : 0,
    ]);
    await this.#database.write(() => this.#insert.run(this.#owner, JSON.stringify(rows)));
    for (const { group } of messages) this.#group(group).exhausted = false;
    this.onReady();
  }

  /** A message of the group that has the fewest in flight, if that is under `limit`. */
  receive(limit = Infinity): Delivery | undefined {
    let chosen: Group | undefined;
    for (const [name, group] of this.#groups) {
      while (group.ready.length === 0 && !group.exhausted) this.#readAhead(name, group);
      if (group.ready.length === 0) {
        if (group.inFlight + group.delayed.size === 0) this.#groups.delete(name);
      } else if (group.inFlight < (chosen?.inFlight ?? limit)) chosen = group;
    }
    if (chosen) chosen.inFlight += 1;
    return chosen?.ready.shift();
  }

  async settle(delivery: Delivery, receipt: Receipt): Promise<void> {
    const group = this.#group(delivery.group);
    try {
      if (receipt.kind === "done") {
        await this.#database.write(() => this.#remove.run(delivery.id));
      } else {
        this.#delay(group, delivery, receipt.delayMs);
        await this.#database.write(() =>
          this.#postpone.run(Math.ceil(monotonicNow() + receipt.delayMs), delivery.id),
        );
      }
    } finally {
      group.inFlight -= 1;
    }
  }

  /** The groups that may still have messages. */
  groups(): string[] {
    return [...this.#groups.keys()];
  }

  /** Drops a group's messages. None of them may be in flight. */
  async discard(name: string): Promise<void> {
    const statement = this.#database.prepare("DELETE FROM messages WHERE owner = ? AND queue_group = ?");
    await this.#database.write(() => statement.run(this.#owner, name));
    for (const timer of this.#groups.get(name)?.delayed ?? []) clearTimeout(timer);
    this.#groups.delete(name);
  }

  close(): void {
    for (const { delayed } of this.#groups.values()) for (const timer of delayed) clearTimeout(timer);
  }

  #group(name: string): Group {
    const group = this.#groups.get(name) ?? {
      cursor: 0,
      exhausted: false,
      ready: [],
      delayed: new Set(),
      inFlight: 0,
    };
    this.#groups.set(name, group);
    return group;
  }

  #readAhead(name: string, group: Group): void {
    const rows = this.#select.all(this.#owner, name, group.cursor);
    group.exhausted = rows.length < READ_AHEAD;
    for (const { id, body, due_at } of rows) {
      group.cursor = id;
      const delivery = { id, group: name, body, failures: 0 };
      const waitMs = due_at - monotonicNow();
      if (waitMs > 0) this.#delay(group, delivery, waitMs);
      else group.ready.push(delivery);
    }
  }

  #delay(group: Group, delivery: Delivery, delayMs: number): void {
    const timer = setTimeout(() => {
      group.delayed.delete(timer);
      group.ready.unshift(delivery);
      this.onReady();
    }, delayMs);
    group.delayed.add(timer);
  }
}
