import { randomUUID } from "node:crypto";
import type { PlannedTest } from "#core/runs/plan";
import type { RunRequest } from "#pipeline/start-run";
import { MAX_BODY_BYTES } from "#service/limits";
import type { RunSummary } from "#service/schemas/runs";
import type { Upload } from "#service/schemas/uploads";
import type { ServerClient } from "./server-client";

const PART_BYTES = MAX_BODY_BYTES * 0.75;

const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** Neighbours in groups of at most `PART_BYTES`. An item larger than that stands alone. */
function inParts<Item>(items: Item[]): Item[][] {
  const parts: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const bytes = bytesOf(item);
    if (bytes > room) {
      parts.push([]);
      room = PART_BYTES;
    }
    parts.at(-1)?.push(item);
    room -= bytes;
  }
  return parts;
}

/** The server joins the recordings of a test that comes more than once. */
function splitByRecordings(test: PlannedTest): PlannedTest[] {
  return test.recordings?.length
    ? inParts(test.recordings).map((recordings) => ({ ...test, recordings }))
    : [test];
}

/** What the server adds to a plan from its own store. */
export type FromServer = Pick<Upload, "rejudge" | "marks">;

/** Starts one run, however often a request has to be repeated. */
export async function uploadPlan(
  client: ServerClient,
  { plan, agent, name, rejudge, marks }: Pick<RunRequest, "plan" | "agent" | "name"> & FromServer,
  secrets: Record<string, string>,
): Promise<RunSummary> {
  const fits = bytesOf(plan) <= PART_BYTES;
  const parts: string[] = [];
  for (const tests of fits ? [] : inParts(plan.tests.flatMap(splitByRecordings))) {
    parts.push((await client.ask("POST /v1/plan-parts", { body: { tests } })).id);
  }
  const body = { plan: fits ? plan : { ...plan, tests: [] }, parts, agent, name, rejudge, marks, secrets };
  return client.ask("POST /v1/runs", { body, idempotencyKey: randomUUID() });
}
