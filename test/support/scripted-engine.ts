import { noUsage, type Transcript } from "#core/results/trial";
import type { Plan } from "#core/runs/plan";
import type { Engine, TrialOutcome, TrialRequest } from "#engine/engine";

/** A plan whose tests are named t0, t1 and so on. */
export function planOf(tests: number, repeat: number, changes: Partial<Plan> = {}): Plan {
  return {
    agent: { type: "openai", model: "agent" },
    judge: { model: "judge" },
    allow_real_tools: false,
    stopping: { kind: "fixed" },
    notes: [],
    tests: Array.from({ length: tests }, (_, index) => ({
      id: `t${index}`,
      folder: [],
      test: { name: `t${index}`, checks: [{ says: "yes" }] },
      repeat,
      min_pass_rate: 1,
    })),
    ...changes,
  };
}

/** A finished trial that used 10 tokens and took 100 ms. */
export function ended(status: Transcript["status"], changes: Partial<Transcript> = {}): TrialOutcome {
  const transcript: Transcript = {
    status,
    reason: `It ${status}.`,
    cause: { signature: status, title: status },
    conversation_id: "conversation",
    history: [],
    turns: [{ role: "agent", text: "yes", latency_ms: 100 }],
    checks: [],
    usage: { ...noUsage(), agent: { calls: 1, input: 7, output: 3 } },
    retries: 0,
    ...changes,
  };
  return { kind: "finished", transcript };
}

/** A trial that goes on until it is aborted. */
export function hang({ signal }: TrialRequest): Promise<never> {
  return new Promise((_resolve, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

/** Stands in for the engine in tests of the pipeline. `play` is also told how often that test was played before. */
export function scriptedEngine(
  play: (request: TrialRequest, earlier: number) => TrialOutcome | Promise<TrialOutcome>,
  changes: Partial<Engine> = {},
): Engine & { requests: TrialRequest[] } {
  const requests: TrialRequest[] = [];
  const played = new Map<string, number>();
  return {
    requests,
    async runTrial(request) {
      request.signal.throwIfAborted();
      const earlier = played.get(request.test.name) ?? 0;
      played.set(request.test.name, earlier + 1);
      requests.push(request);
      return play(request, earlier);
    },
    nameCauses: () => Promise.reject(new Error("The model is down.")),
    draftTest: () => Promise.reject(new Error("The model is down.")),
    capacity: () => 16,
    close: async () => {},
    ...changes,
  };
}
