import { aggregate } from "#pipeline/aggregate";
import { type Job, readJob } from "#pipeline/jobs";
import type { Item, Message, Services, Write } from "#pipeline/ports";
import { recordsOf } from "#pipeline/records";
import { type TrialResult, transcriptKey } from "#pipeline/results";
import { Worker } from "#pipeline/worker";
import { createNotifier } from "#service/notify/notifier";
import type { SecretStore } from "#service/secrets/secret-store";
import type { Backend } from "../port-contracts";
import { Injected, type Process, type Scheduler } from "./scheduler";
import { Recipient, type Witness, witnessedEngine } from "./witness";

const INVOCATION_MS = 300_000;
const VISIBILITY_MS = 360_000;
/** Counts deliveries in a row that got no answer. It is low, so that dead letters happen. */
const MAX_RECEIVES = 3;
const STREAM_RETRIES = 2;

interface Letter {
  job: Job;
  receives: number;
}

function isInjected(error: unknown): boolean {
  return error instanceof AggregateError ? error.errors.every(isInjected) : error instanceof Injected;
}

/** An unkind SQS, stream and Lambda around a back end's real ports. */
export class World {
  readonly witness: Witness = { writes: [], orphans: [], plays: [], webhooks: [], bugs: [] };
  /** Messages and changes that are yet to be handled for good. */
  outstanding = 0;
  #dueLetters: Letter[] = [];
  #dueChanges: Item[] = [];
  #warm: { process: Process; worker: Worker }[] = [];

  constructor(
    private readonly scheduler: Scheduler,
    private readonly backend: Backend,
    private readonly secrets: SecretStore,
  ) {}

  /** Runs a function in a new process. `then` hears whether it succeeded, once it has ended or timed out. */
  invoke(
    task: (services: Services) => Promise<unknown>,
    then: (succeeded: boolean) => void = () => {},
  ): void {
    const process = { dead: false, mayFreeze: false };
    this.#supervise(task(this.#servicesOf(process)), then);
  }

  #supervise(task: Promise<unknown>, then: (succeeded: boolean) => void): void {
    const timedOut = new Promise<boolean>((resolve) =>
      this.scheduler.after(VISIBILITY_MS, () => resolve(false)),
    );
    const ended = task.then(
      () => true,
      (error) => {
        if (!isInjected(error)) this.witness.bugs.push(error);
        return false;
      },
    );
    Promise.race([ended, timedOut]).then(then);
  }

  #servicesOf(process: Process): Services {
    const { table, blobs } = this.backend;
    const read = <Result>(act: () => Promise<Result>) => this.scheduler.call(process, "read", act);
    const write = <Result>(act: () => Promise<Result>) => this.scheduler.call(process, "write", act);
    return {
      now: () => this.scheduler.now,
      table: {
        ...table,
        get: (key) => read(() => table.get(key)),
        getMany: (keys) => read(() => table.getMany(keys)),
        query: (query) => read(() => table.query(query)),
        put: (item, condition) => write(async () => (await table.put(item, condition)) && this.#wrote(item)),
        delete: (key, condition) => write(() => table.delete(key, condition)),
      },
      blobs: {
        ...blobs,
        get: (key) => read(() => blobs.get(key)),
        put: (key, text) => write(() => blobs.put(key, text)),
        delete: (key) => write(() => blobs.delete(key)),
        deleteMany: (keys) => write(() => blobs.deleteMany(keys)),
      },
      queue: { send: (messages) => write(() => this.#send(messages)) },
    };
  }

  async #wrote(write: Write): Promise<true> {
    this.witness.writes.push({ ...write, at: this.scheduler.now });
    if (!write.announce) return true;
    const result = (await recordsOf<TrialResult>(this.backend.table).get(write))?.data;
    if (!result || !(await this.backend.blobs.get(transcriptKey(result, result.attempt)))) {
      this.witness.orphans.push(write);
    }
    for (const change of await this.backend.changes()) {
      this.#carry("lostChange", 0, () => {
        if (this.#dueChanges.push(change) === 1) this.#soon(() => this.#feed(this.#dueChanges.splice(0)));
      });
    }
    return true;
  }

  /** Messages pass through the real queue at once, and then wait on the scheduler's clock. */
  async #send(messages: Message[]): Promise<void> {
    await this.backend.queue.send(messages.map(({ body, group }) => ({ body, group })));
    const received = await this.backend.receive();
    await Promise.all(received.map((message) => message.settle({ kind: "done" })));
    for (const body of received.map((message) => message.body).sort()) {
      const job = readJob(body);
      const delayMs = messages.find((message) => message.body === body)?.delayMs ?? 0;
      if (job) this.#carry("lostMessage", delayMs, () => this.#show({ job, receives: 0 }));
    }
  }

  #carry(loss: "lostMessage" | "lostChange", delayMs: number, arrive: () => void): void {
    const { scheduler } = this;
    if (scheduler.strikes(loss)) return;
    do {
      this.outstanding += 1;
      scheduler.after(
        delayMs + (scheduler.strikes("delay") ? scheduler.dice.between(0, 300_000) : 0),
        arrive,
      );
    } while (scheduler.strikes("duplicate"));
  }

  #soon(run: () => void): void {
    this.scheduler.after(this.scheduler.dice.between(1, 2000), run);
  }

  #feed(changes: Item[], retries = 0): void {
    this.invoke(
      (services) => aggregate(services, this.scheduler.dice.shuffled(changes)),
      (succeeded) => {
        if (succeeded || retries === STREAM_RETRIES) this.outstanding -= changes.length;
        else this.#feed(changes, retries + 1);
      },
    );
  }

  #show(letter: Letter): void {
    if (this.#dueLetters.push(letter) > 1) return;
    this.#soon(() => {
      const due = this.scheduler.dice.shuffled(this.#dueLetters.splice(0));
      while (due.length > 0) this.#work(due.splice(0, this.scheduler.dice.between(1, 8)));
    });
  }

  #newContainer() {
    const { scheduler, witness } = this;
    const process = { dead: false, mayFreeze: true };
    const notifier = createNotifier({}, this.secrets, new Recipient(scheduler, process, witness));
    const engine = witnessedEngine(scheduler, process, witness);
    return { process, worker: new Worker(this.#servicesOf(process), engine, notifier) };
  }

  #neverArrives({ job, receives }: Letter): boolean {
    const { poison } = this.scheduler.scenario;
    if (receives > MAX_RECEIVES) return false;
    const isPoisoned =
      job.do === "trial" && job.test === poison?.test && job.repetition === poison.repetition;
    return (isPoisoned && poison.kind === "unreadable") || this.scheduler.strikes("starve");
  }

  /** As on Lambda, no message of a batch is deleted unless the invocation returns. */
  #work(batch: Letter[]): void {
    const container = this.#warm.pop() ?? this.#newContainer();
    const startedAt = this.scheduler.now;
    const returnsAt = new Map<Letter, number | "never">();
    const handle = async (letter: Letter) => {
      letter.receives += 1;
      if (this.#neverArrives(letter)) return;
      const receipt =
        letter.receives > MAX_RECEIVES
          ? await container.worker.abandon(letter.job)
          : await container.worker.handle(letter.job, startedAt + INVOCATION_MS);
      returnsAt.set(letter, receipt?.kind === "later" ? this.scheduler.now + receipt.delayMs : "never");
    };
    const handled = batch.map((letter) =>
      handle(letter).catch((error) => isInjected(error) || this.witness.bugs.push(error)),
    );
    this.#supervise(Promise.all(handled), (returned) => {
      if (returned && !container.process.dead) this.#warm.push(container);
      for (const letter of batch) {
        const at = (returned && returnsAt.get(letter)) || startedAt + VISIBILITY_MS;
        if (returned && returnsAt.has(letter)) letter.receives = 0;
        if (at === "never") this.outstanding -= 1;
        else this.scheduler.after(Math.max(0, at - this.scheduler.now), () => this.#show(letter));
      }
    });
  }
}
