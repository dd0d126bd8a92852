import * as z from "zod";
import { PRODUCTION, resolveAgent } from "#core/agents/resolve-agent";
import { explainIssues } from "#core/data/explain-issues";
import { findSetupProblems, findTestProblems } from "#core/tests/compile/find-problems";
import type { Test } from "#core/tests/schema";
import type { Context } from "#service/context";
import { loadAgent } from "#service/documents/agents";
import { library } from "#service/documents/library";
import { readStoredAgent } from "#service/planning/stored-agent";
import { notFound } from "#service/refusal";
import { agentCheckSchema } from "#service/schemas/agents";
import { agentChoiceSchema } from "#service/schemas/runs";
import { idSchema } from "#service/schemas/shared";
import { testBodySchema } from "#service/schemas/tests";
import { SecretKeeper } from "#service/secrets/secret-keeper";
import { route } from "../route";

async function storedTest({ services }: Context, id: string): Promise<Test> {
  const found = await library(services).get(id);
  if (!found) throw notFound("test", id);
  return found.document;
}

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
    async ({ context, params, body }) => {
      const { document } = await loadAgent(context.services, params.id, body);
      const { setup, notes, problems } = await readStoredAgent(
        context,
        document,
        body,
        new SecretKeeper(context),
      );
      const written =
        body.test ?? (body.test_id === undefined ? undefined : await storedTest(context, body.test_id));
      const test = testBodySchema.safeParse(written).data;
      const misshapen = written ? explainIssues(testBodySchema, written) : [];
      const tools = setup ? resolveAgent(setup.agent, setup.environment).toolList : [];
      return {
        agent_problems: [...problems, ...(setup ? findSetupProblems(setup, test ? [test] : []) : [])],
        test_problems: setup && test ? findTestProblems(test, setup) : misshapen,
        notes,
        environments: [...new Set([PRODUCTION, ...Object.keys(setup?.agent.environments ?? {})])],
        tools: tools.map(({ id, name, type, offered, schema, webhook, mocks, sharedMocks }) => ({
          id,
          name,
          type,
          description: offered.description,
          parameters: schema,
          mock_count: mocks.length + (sharedMocks?.length ?? 0),
          always_mocked: sharedMocks !== undefined,
          places: webhook?.places,
        })),
      };
    },
  ),
];
