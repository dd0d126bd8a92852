import * as z from "zod";
import { extractSecrets } from "#core/secrets/extract-secrets";
import { testSchema, testTypeSchema } from "#core/tests/schema";
import { withDraft } from "#formats/made-tests/draft";
import { type MadeTest, makeTest, usualType } from "#formats/made-tests/make-test";
import { testAsYaml, unwrittenField } from "#formats/made-tests/write-yaml";
import { describeReplaced, replacePersonalData } from "#formats/personal-data/personal-data";
import type { Context } from "#service/context";
import { invalid } from "#service/refusal";
import { route } from "../route";
import { findConversation } from "./conversations";

/** API Gateway gives up on a request after 30 seconds. */
const PATIENCE_MS = 25_000;

const draftRequestSchema = z.strictObject({
  turn: z.int().min(0).default(0).describe("An index into the conversation's `turns`"),
  type: testTypeSchema.optional().describe("Default: tool where the turn calls one, else llm"),
  name: z.string().trim().min(1).optional(),
  draft: z.boolean().default(true).describe("Have the server's judge draft the criterion or scenario"),
  keep_personal_data: z.boolean().default(false),
});

async function drafted(
  { settings, draftTest }: Context,
  made: MadeTest,
  signal: AbortSignal,
): Promise<MadeTest> {
  const model = settings.judge ?? settings.simulator;
  if (!model || !draftTest || !made.moment || !unwrittenField(made.test)) return made;
  const outcome = await draftTest({ model, moment: made.moment, patienceMs: PATIENCE_MS, signal });
  if ("draft" in outcome) return withDraft(made, outcome.draft, model.model);
  return { ...made, notes: [...made.notes, `Could not draft: ${outcome.fault}`] };
}

export const draftRoutes = [
  route(
    "POST /v1/conversations/{id}/draft-test",
    {
      summary: "Make a test from a conversation, to edit. Nothing is saved",
      body: draftRequestSchema,
      response: z.object({ test: testSchema, notes: z.array(z.string()), yaml: z.string() }),
    },
    async ({ context, params, body, http }) => {
      const { conversation } = await findConversation(context, params.id);
      const safe = body.keep_personal_data ? undefined : replacePersonalData(conversation);
      const type = body.type ?? usualType(conversation.turns[body.turn]);
      const made = makeTest(safe?.document ?? conversation, { turn: body.turn, type, name: body.name });
      if ("problem" in made) throw invalid([{ path: ["turn"], message: made.problem }]);
      const { test, notes } = body.draft ? await drafted(context, made, http.req.raw.signal) : made;
      const replaced = safe && describeReplaced([safe.counts]);
      const all = [
        ...notes,
        ...(replaced ? [`Replaced ${replaced}. Names and street addresses are as they were.`] : []),
      ];
      return { test, notes: all, yaml: testAsYaml(test, notes) };
    },
  ),

  route(
    "POST /v1/tests/yaml",
    {
      summary: "Write a test, saved or not, as the YAML of a suite file",
      body: testSchema,
      response: z.object({ yaml: z.string() }),
    },
    async ({ body }) => ({ yaml: testAsYaml(extractSecrets(body, (path) => String(path.at(-1))).document) }),
  ),
];
