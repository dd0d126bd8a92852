import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { groupBy } from "#core/data/group-by";
import { parseJson } from "#core/data/json";
import { workspace } from "#test/rehearse";
import { datasetPath, datasets, readRows } from "../datasets/dataset";

const runSchema = z.object({
  id: z.string(),
  messages: z.array(z.object({ content: z.string().nullable() })),
});
const nameSchema = z.object({ first_name: z.string(), last_name: z.string() });

/** What the benchmark's own `get_user_details` tool returns. */
const userSchema = z.object({
  name: nameSchema,
  address: z.object({ address1: z.string(), address2: z.string(), city: z.string(), zip: z.string() }),
  email: z.string(),
  dob: z.string().optional(),
  payment_methods: z.record(z.string(), z.object({ last_four: z.string().optional() })),
  saved_passengers: z.array(nameSchema.extend({ dob: z.string() })).default([]),
});
type User = z.infer<typeof userSchema>;

const idOf = ({ name }: User) => new RegExp(`${name.first_name}_${name.last_name}_\\d+`, "i");

function spellingsOf(date: string): string[] {
  const styles = [
    { dateStyle: "long" },
    { dateStyle: "medium" },
    {},
    { year: "numeric", month: "2-digit", day: "2-digit" },
  ] as const;
  const written = (locale: string) =>
    styles.map((style) => new Date(date).toLocaleDateString(locale, { ...style, timeZone: "UTC" }));
  return [date, ...written("en-US"), ...written("en-GB")];
}

/** Each personal value of a record, with its kind and its spellings. */
function valuesOf(user: User, id: string): [kind: string, ...spellings: string[]][] {
  const { name, address, email, dob, payment_methods: payments, saved_passengers: passengers } = user;
  const kinds = {
    name: [name, ...passengers].flatMap((one) => [one.first_name, one.last_name]),
    street: [address.address1, address.address2],
    city: [address.city],
    zip: [address.zip],
    email: [email],
    id: [id.slice(id.lastIndexOf("_"))],
    payment: Object.entries(payments).flatMap(([key, { last_four }]) =>
      [key.replace(/\D/g, ""), last_four ?? []].flat(),
    ),
    birth: [dob ?? [], passengers.map((one) => one.dob)].flat(),
  };
  return Object.entries(kinds).flatMap(([kind, values]) =>
    [...new Set(values)].map((value): [string, ...string[]] => [
      kind,
      ...(kind === "birth" ? spellingsOf(value) : [value]),
    ]),
  );
}

/** In any letter case, and also inside an id or an e-mail address. */
function holds(text: string, value: string): boolean {
  const edge = (character = "") => (/\d/.test(character) ? "\\d" : /[a-z]/i.test(character) ? "[a-z]" : "$^");
  const literal = value.replace(/\W/g, "\\$&");
  return new RegExp(`(?<!${edge(value[0])})${literal}(?!${edge(value.at(-1))})`, "i").test(text);
}

describe.skipIf(!datasets).each(["tau-airline", "tau-retail"])("%s", (name) => {
  it("loses at least 95% of its customers' personal values, and its tests still validate", async () => {
    const file = datasetPath(name, "runs.jsonl");
    const runs = readRows(file, runSchema);
    const agent = { type: "openai", model: "any", tools: datasetPath(name, "tools.json") };
    const space = workspace({ "rehearse.yaml": { agent, judge: { model: "any" }, tests: ["made/*.yaml"] } });
    /** The text of all the tests of each conversation: one for each of the agent's turns, and a simulation. */
    async function imported(folder: string, ...flags: string[]) {
      const tests: { from_conversation_metadata: { conversation_id: string } }[] = [];
      for (const [index, type] of [[], ["--type", "simulation"]].entries()) {
        const out = `${folder}/${index}.yaml`;
        await space.rehearse([
          "import",
          file,
          "--all",
          ...type,
          "--criterion",
          "Helps.",
          "--out",
          out,
          ...flags,
        ]);
        tests.push(...parse(space.read(out)));
      }
      const groups = groupBy(tests, (test) => test.from_conversation_metadata.conversation_id);
      return new Map([...groups].map(([id, all]) => [id, JSON.stringify(all).replaceAll("\\n", " ")]));
    }
    const [before, after] = await Promise.all([imported("kept", "--keep-personal-data"), imported("made")]);
    expect([...after.keys()]).toEqual(runs.map(({ id }) => id));
    expect(await space.rehearse(["validate"])).toMatchObject({ code: 0, stderr: "" });

    // A customer's record counts also for the conversations in which the agent never fetched it.
    const records = new Map(
      runs.flatMap(({ messages }) =>
        messages.flatMap(({ content }) => {
          const user = userSchema.safeParse(parseJson(content ?? "")).data;
          const [id] = (user && idOf(user).exec(JSON.stringify(messages))) ?? [];
          return user && id ? [[id, user] as const] : [];
        }),
      ),
    );
    const values = [...before].flatMap(([conversation, text]) =>
      [...records]
        .filter(([id, { email }]) => text.includes(id) || text.includes(email))
        .flatMap(([id, user]) => valuesOf(user, id))
        .filter(([, ...spellings]) => spellings.some((one) => holds(text, one)))
        .map(([kind, ...spellings]) => ({
          kind,
          isLeft: spellings.some((one) => holds(after.get(conversation) ?? "", one)),
        })),
    );
    const left = values.filter(({ isLeft }) => isLeft);
    const kinds = [...groupBy(left, ({ kind }) => kind)].map(([kind, all]) => `${kind} ${all.length}`);
    console.info(
      `${name}: ${values.length - left.length} of ${values.length} gone. Left: ${kinds.join(", ")}`,
    );
    expect(values.length).toBeGreaterThan(500);
    expect(left.length / values.length).toBeLessThanOrEqual(0.05);
  }, 300_000);
});
