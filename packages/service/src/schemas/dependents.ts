import * as z from "zod";

export const dependentSchema = z
  .object({
    type: z.enum(["agent", "tool", "test", "environment_variable", "hook", "subscription"]),
    id: z.string(),
    name: z.string(),
    branch: z
      .object({ id: z.string(), name: z.string() })
      .optional()
      .describe("An agent's, unless it is the main one"),
    uses: z.array(z.string()).describe("The ids that it names, of those in question"),
  })
  .meta({ id: "Dependent" });
export type Dependent = z.infer<typeof dependentSchema>;

export const dependentsSchema = z.object({ dependents: z.array(dependentSchema) });
export type Dependents = z.infer<typeof dependentsSchema>;
