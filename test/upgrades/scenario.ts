import type { StandInScript } from "#test/stand-in-model";

/** Keys of the saved store, and of nothing else. */
export const SECRET_KEY = "secret-key-of-the-saved-store-0123456789";
export const AGENT_TOKEN = "token-of-the-bakery-agent";
export const ORIGIN = "http://rehearse.test";

/** What the release answered for the store that it made. */
export interface Saved {
  /** Epoch milliseconds. Some records expire, so tests set the clock to this. */
  made_at: number;
  keys: { write: string; read: string };
  hook: { id: string; secret: string; event: { id: string; body: string }; run: string };
  runs: Record<"local" | "compared" | "interrupted" | "served" | "cutOff", string>;
  /** A request that was sent with an Idempotency-Key, and started the run `served`. */
  repeatable: { path: string; key: string; body: object };
  /** By path. A body that is not JSON is text. */
  answers: Record<string, unknown>;
  /** What each command line printed. */
  printed: Record<string, string>;
}

/** What a release offers: the flags of each command, and its routes. */
export interface Surface {
  commands: Record<string, string[]>;
  routes: string[];
}

export const flagsIn = (help: string) => [...new Set(help.match(/(?<=^ +(-\w, )?)--[\w-]+/gm))];

export const routesIn = (openApi: { paths: Record<string, object> }) =>
  Object.entries(openApi.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, "{}")}`),
  );

/** A bakery's agent, which is rude about late cakes unless its prompt says to apologise. */
export const bakery: StandInScript = {
  agent({ last, body }) {
    if (last.includes("CAKE-7") && body.messages.at(-1)?.role === "user")
      return { calls: [{ name: "find_order", arguments: { order: "CAKE-7" } }] };
    if (last.includes("baking")) return "Your cake is in the oven.";
    if (!last.includes("late")) return "We open at seven. Żurek is on Fridays 🍲";
    return body.messages[0]?.content?.includes("Apologise") ? "I am sorry that it was late." : "Tough luck.";
  },
  judge: ({ criteria, text }) =>
    criteria.map(() => (text.includes("Tough luck") ? { verdict: "fail", cause: "Brushes it off" } : "pass")),
  simulator: ({ turn }) => (turn === 0 ? { message: "Where is CAKE-7?" } : { message: "", done: true }),
};
