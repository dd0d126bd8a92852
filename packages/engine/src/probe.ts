import type { Transcript } from "#core/results/trial";
import type { Setup } from "#core/runs/plan";
import { compileTest } from "#core/tests/compile/compile-test";
import type { Test } from "#core/tests/schema";
import { askAgent } from "./agents/ask-agent";
import { monotonicNow } from "./calls/clock";
import { Network } from "./calls/network";
import { open } from "./converse";
import { exchangesOf } from "./exchanges";
import { Fault } from "./fault";
import type { Host } from "./host";
import { type LiveTrial, newProgress } from "./live-trial";
import { Secrets } from "./secrets";

export interface Probe extends Pick<Transcript, "turns" | "exchanges" | "exchanges_left_out"> {
  /** Why the reply could not be read, or not whole. */
  problem?: string;
}

/** Sends one message as a trial of `test` would, and answers no tool call. */
export async function probeAgent(host: Host, setup: Setup, test: Test, message: string): Promise<Probe> {
  const network = new Network(host);
  const progress = newProgress();
  const { conversationId, startedAt: now, ledger, turns } = progress;
  const script = compileTest(test, setup, { conversationId, now });
  const caller = {
    network,
    ledger,
    secrets: new Secrets(host, script.secrets),
    signal: new AbortController().signal,
    window: { start: monotonicNow(), end: Number.POSITIVE_INFINITY },
    exchanges: [],
    triesOnce: true,
  };
  const trial: LiveTrial = { script, progress, caller, unmasked: new Map() };
  try {
    open(trial);
    turns.push({ role: "user", text: message });
    const reply = await askAgent(trial);
    turns.push(...reply.turns);
    return { turns, ...exchangesOf(trial), problem: reply.turns.at(-1)?.incomplete };
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { turns, ...exchangesOf(trial), problem: error.message };
  } finally {
    await trial.session?.close?.();
    await network.close();
  }
}
