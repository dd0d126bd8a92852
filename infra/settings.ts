import * as z from "zod";
import { readServerSettings } from "#service/server/settings";

const count = (least: number, most: number) => z.coerce.number().int().min(least).max(most);

const deploySchema = z.object({
  // Lambda's own range for the concurrency of a queue's consumer. A new account may run only 10 functions at once,
  // and the API and the aggregator need some of those.
  REHEARSE_WORKERS: count(2, 1000).default(5),
  REHEARSE_ALARM_EMAIL: z.email().optional(),
});

const given = Object.fromEntries(Object.entries(process.env).filter(([, value]) => value?.trim()));
const { data, error } = deploySchema.safeParse(given);
if (error) throw new Error(`A setting of the stack is wrong.\n${z.prettifyError(error)}`);

export const settings = data;

/**
 * Named one by one, since the shell that deploys may also hold keys, which belong in secrets. Private addresses
 * stay barred: the only ones that a function outside a VPC can reach are Lambda's own.
 */
const PASSED_ON = [
  "OPENAI_BASE_URL",
  "REHEARSE_JUDGE_MODEL",
  "REHEARSE_SIMULATOR_MODEL",
  "REHEARSE_MODEL_MAP",
  "REHEARSE_WITHOUT",
  "REHEARSE_ALLOW_REAL_TOOLS",
  "REHEARSE_PUBLIC_URL",
  "REHEARSE_CONCURRENCY",
  "REHEARSE_RETENTION",
];

export const serverVariables: Record<string, string> = Object.fromEntries(
  PASSED_ON.flatMap((name) => (given[name] ? [[name, given[name]]] : [])),
);

// A wrong setting stops the deploy, and not every request after it.
readServerSettings({ ...serverVariables, REHEARSE_SECRET_KEY: "checked apart, as it is a secret" });
