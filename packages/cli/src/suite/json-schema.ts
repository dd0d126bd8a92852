import * as z from "zod";
import { writtenSettingsSchema, writtenTestSchema } from "#service/planning/written-schemas";

/** For editors. It is generated when Rehearse is built. */
export function suiteJsonSchema(): unknown {
  const files = z.string().describe("A file, a directory or a glob of test files");
  const suite = writtenSettingsSchema.extend({
    $schema: z.string().optional(),
    tests: z.union([z.array(z.union([files, writtenTestSchema])), files]),
  });
  const schema = z.toJSONSchema(suite, {
    io: "input",
    target: "draft-7",
    reused: "ref",
    override({ jsonSchema }) {
      if (jsonSchema.properties) jsonSchema.additionalProperties ??= false;
    },
  });
  return { title: "Rehearse suite", ...schema, patternProperties: { "^x-": {} } };
}
