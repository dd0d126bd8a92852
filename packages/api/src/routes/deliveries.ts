import * as z from "zod";
import { type Delivery, getDelivery, listDeliveries, redeliver } from "#pipeline/deliveries";
import type { Table } from "#pipeline/ports";
import { pageFields, pagingFields, takePage } from "#service/paging";
import { notFound } from "#service/refusal";
import { route } from "../route";

const statusSchema = z.enum(["pending", "delivered", "failed", "dropped"]);

const deliverySchema = z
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

const querySchema = z.object({
  ...pagingFields(),
  run_id: z.string().max(200).optional(),
  subscription_id: z.string().optional(),
  status: statusSchema.optional(),
});

const seconds = (milliseconds: number) => Math.floor(milliseconds / 1000);

function viewOf({ id, run_id, to, url, status, created_at, due_at, attempts, body }: Delivery): DeliveryView {
  return {
    id,
    run_id,
    event: to.event,
    subscription_id: to.event === "run.completed" ? to.subscription_id : undefined,
    url,
    status,
    created_at_unix_secs: seconds(created_at),
    next_attempt_at_unix_secs: status === "pending" ? seconds(due_at) : null,
    attempts: attempts.map(({ at, ...attempt }) => ({ at_unix_secs: seconds(at), ...attempt })),
    payload: JSON.parse(body),
  };
}

async function* matching(
  table: Table,
  query: z.infer<typeof querySchema>,
): AsyncGenerator<[string, DeliveryView]> {
  for await (const delivery of listDeliveries(table, { run: query.run_id, after: query.cursor })) {
    const view = viewOf(delivery);
    const { status = view.status, subscription_id: subscription = view.subscription_id } = query;
    if (status === view.status && subscription === view.subscription_id) yield [view.id, view];
  }
}

export const deliveryRoutes = [
  route(
    "GET /v1/deliveries",
    {
      summary: "List webhooks and commit statuses, those of the newest run first",
      query: querySchema,
      response: z.object({ deliveries: z.array(deliverySchema), ...pageFields }),
    },
    async ({ context, query }) => {
      const { items, ...page } = await takePage(matching(context.services.table, query), query.page_size);
      return { deliveries: items, ...page };
    },
  ),

  route(
    "GET /v1/deliveries/{id}",
    { summary: "Get a delivery and its attempts", response: deliverySchema },
    async ({ context, params: { id } }) => {
      const item = await getDelivery(context.services.table, id);
      if (!item) throw notFound("delivery", id);
      return viewOf(item.data);
    },
  ),

  route(
    "POST /v1/deliveries/{id}/redeliver",
    { summary: "Send a delivery again now, under the same id", response: deliverySchema },
    async ({ context, params: { id } }) => {
      const delivery = await redeliver(context.services, id);
      if (!delivery) throw notFound("delivery", id);
      return viewOf(delivery);
    },
  ),
];
