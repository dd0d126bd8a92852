export interface ToolResult {
  value: string;
  is_error: boolean;
  /**
   * Who answered: a mock; the real tool; nobody, so the agent got an error (`no_mock`); we did, for a tool that
   * returns nothing (`acknowledged`); or the agent, a recording or the test's history told us (`reported`).
   */
  source: "mock" | "real" | "no_mock" | "acknowledged" | "reported";
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the agent wrote it, which may not be JSON. */
  arguments: string;
  /** Absent when the call was never answered, as in next-reply and tool tests. */
  result?: ToolResult;
  /** A provider's own fields, which it wants back unchanged. */
  extra?: Record<string, unknown>;
}

export interface UserTurn {
  role: "user";
  text: string;
}

/** One reply of the agent. It gives several in a row when it calls tools. */
export interface AgentTurn {
  role: "agent";
  text: string;
  calls?: ToolCall[];
  /** Absent for what was not timed: greetings, history and recordings. */
  latency_ms?: number;
  /** Why this may not be all that the agent said or called, as when a token limit cut it off. */
  incomplete?: string;
  extra?: Record<string, unknown>;
}

export type Turn = UserTurn | AgentTurn;

/** How a simulation ended. `step_limit` means that the agent called tools without end. */
export type Ending = "user" | "agent" | "transfer" | "turn_limit" | "step_limit";

/** The wait for each answer, with the index of its first turn: the sum of the replies between two user messages. */
export function timedAnswers(turns: Turn[]): { turn: number; ms: number }[] {
  const answers: { turn: number; ms: number }[] = [];
  let answering = false;
  for (const [index, turn] of turns.entries()) {
    if (turn.role === "user") answering = false;
    else if (turn.latency_ms !== undefined) {
      const answer = (answering && answers.pop()) || { turn: index, ms: 0 };
      answers.push({ turn: answer.turn, ms: answer.ms + turn.latency_ms });
      answering = true;
    }
  }
  return answers;
}

export function replyLatencies(turns: Turn[]): number[] {
  return timedAnswers(turns).map(({ ms }) => ms);
}

/** Calls that wait for a result. Real recordings reuse ids, so a result goes to the nearest earlier open call. */
export class OpenCalls {
  readonly #waiting: ToolCall[] = [];

  /** Takes the calls of one turn. Among those, results come in the order of the calls. */
  open(calls: ToolCall[]): void {
    for (const call of calls.toReversed()) this.#waiting.push(call);
  }

  /** False when no call waits for it. Without an id, the tool's name decides. */
  answer(to: { id?: string | null; name?: string | null }, result: Omit<ToolResult, "source">): boolean {
    const index = this.#waiting.findLastIndex((call) =>
      to.id ? call.id === to.id : !to.name || call.name === to.name,
    );
    const call = this.#waiting[index];
    if (!call) return false;
    this.#waiting.splice(index, 1);
    call.result = { ...result, source: "reported" };
    return true;
  }
}
