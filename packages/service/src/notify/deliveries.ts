import * as z from "zod";
import { type Delivery, getDelivery, listDeliveries, redeliver } from "#pipeline/deliveries";
import type { Services, Table } from "#pipeline/ports";
import { type Page, pagingFields, takePage } from "../paging";
import { notFound } from "../refusal";
import { unixSeconds } from "../schemas/shared";

const statusSchema = z.enum(["pending", "delivered", "failed", "dropped"]);

export const deliverySchema = z
  .object({
    id: z.string(),
    run_id: z.string(),
    event: z.enum(["run.completed", "github.pending", "github.verdict"]),
    subscription_id: z.string().optional(),
    url: z.string(),
    status: statusSchema,
    created_at_unix_secs: z.int(),
    next_attempt_at_unix_secs: z.int().nullable(),
    attempts: z.array(
      z.object({
        at_unix_secs: z.int(),
        duration_ms: z.number(),
        status_code: z.int().optional(),
        error: z.string().optional(),
      }),
    ),
    payload: z.unknown(),
  })
  .meta({ id: "Delivery" });
export type DeliveryView = z.infer<typeof deliverySchema>;

export const deliveryQuerySchema = z.object({
  ...pagingFields(),
  run_id: z.string().max(200).optional(),
  subscription_id: z.string().optional(),
  status: statusSchema.optional(),
});
type DeliveryQuery = z.infer<typeof deliveryQuerySchema>;

function viewOf({ id, run_id, to, url, status, created_at, due_at, attempts, body }: Delivery): DeliveryView {
  return {
    id,
    run_id,
    event: to.event,
    subscription_id: to.event === "run.completed" ? to.subscription_id : undefined,
    url,
    status,
    created_at_unix_secs: unixSeconds(created_at),
    next_attempt_at_unix_secs: status === "pending" ? unixSeconds(due_at) : null,
    attempts: attempts.map(({ at, ...attempt }) => ({ at_unix_secs: unixSeconds(at), ...attempt })),
    payload: JSON.parse(body),
  };
}

async function* matching(table: Table, query: DeliveryQuery): AsyncGenerator<[string, DeliveryView]> {
  for await (const delivery of listDeliveries(table, { run: query.run_id, after: query.cursor })) {
    const view = viewOf(delivery);
    const { status = view.status, subscription_id: subscription = view.subscription_id } = query;
    if (status === view.status && subscription === view.subscription_id) yield [view.id, view];
  }
}

export function pageDeliveries(table: Table, query: DeliveryQuery): Promise<Page<DeliveryView>> {
  return takePage(matching(table, query), query.page_size);
}

export async function findDelivery(table: Table, id: string): Promise<DeliveryView> {
  const item = await getDelivery(table, id);
  if (!item) throw notFound("delivery", id);
  return viewOf(item.data);
}

export async function deliverAgain(services: Services, id: string): Promise<DeliveryView> {
  const delivery = await redeliver(services, id);
  if (!delivery) throw notFound("delivery", id);
  return viewOf(delivery);
}
