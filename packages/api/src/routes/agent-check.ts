import * as z from "zod";
import { checkAgent } from "#service/planning/stored-run";
import { agentCheckSchema } from "#service/schemas/agents";
import { agentChoiceSchema } from "#service/schemas/runs";
import { idSchema } from "#service/schemas/shared";
import { route } from "../route";

export const agentCheckRoutes = [
  route(
    "POST /v1/agents/{id}/check",
    {
      summary: "Find what would keep an agent, or a test against it, from running. Also lists its tools",
      access: "read",
      body: agentChoiceSchema.extend({
        test: z.looseObject({}).optional().describe("A test, which need not be saved or sound"),
        test_id: idSchema.optional(),
      }),
      response: agentCheckSchema,
    },
    ({ context, params, body }) => checkAgent(context, { ...body, agent_id: params.id }),
  ),
];
