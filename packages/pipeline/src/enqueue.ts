import type { Plan } from "#core/runs/plan";
import type { TrialKey } from "#core/runs/trial-id";
import { messageFor, trialMessage } from "./jobs";
import { firstTarget } from "./layout";
import { loadPlan } from "./plans-and-reports";
import type { Message, Queue, Services } from "./ports";
import type { Run } from "./runs";

/** The first slice is sent while the user waits. */
const FIRST_SLICE = 1000;
/** Each slice queues the next, and Lambda cuts such a chain at about 16 links. */
const LATER_SLICES = 10;
const MESSAGES_AT_ONCE = 1000;

/** Repetition by repetition, so that early results cover the whole suite. */
function* trialsInOrder(run: Run, plan: Plan, from: number, to: number): Generator<TrialKey> {
  let due = plan.tests.map((test, index) => ({ index, target: firstTarget(plan, test) }));
  let position = 0;
  for (let repetition = 0; due.length > 0; repetition++) {
    for (const { index } of due) {
      if (position >= to) return;
      if (position++ >= from) yield { run: run.id, test: index, repetition };
    }
    due = due.filter(({ target }) => target > repetition + 1);
  }
}

/** Sends a message for each trial, holding few in memory. */
export async function sendTrials(queue: Queue, trials: Iterable<TrialKey>): Promise<void> {
  let messages: Message[] = [];
  for (const trial of trials) {
    messages.push(trialMessage(trial));
    if (messages.length < MESSAGES_AT_ONCE) continue;
    await queue.send(messages);
    messages = [];
  }
  if (messages.length > 0) await queue.send(messages);
}

/** Queues a slice of a run's trials, and behind them a job for the next slice. */
export async function enqueueTrials({ blobs, queue }: Services, run: Run, from: number): Promise<void> {
  const size = from === 0 ? FIRST_SLICE : Math.max(FIRST_SLICE, Math.ceil(run.trials / LATER_SLICES));
  const to = from + size;
  await sendTrials(queue, trialsInOrder(run, await loadPlan(blobs, run.id), from, to));
  if (to < run.trials) await queue.send([messageFor({ do: "enqueue", run: run.id, from: to })]);
}
