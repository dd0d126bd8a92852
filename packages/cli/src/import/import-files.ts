import { type TestType, testSchema } from "#core/tests/schema";
import { expandShorthand } from "#core/tests/shorthand";
import { suggest } from "#core/text/suggest";
import { counted, plainText } from "#core/text/wording";
import type { Conversation } from "#formats/call-logs/conversation";
import { withCriteria } from "#formats/made-tests/draft";
import { type MadeTest, makeTest, testableTurns, usualType } from "#formats/made-tests/make-test";
import { unwrittenField } from "#formats/made-tests/write-yaml";
import { describeReplaced, replacePersonalData } from "#formats/personal-data/personal-data";
import { columnAdvice } from "#formats/spreadsheets/csv-columns";
import { Refusal } from "#service/refusal";
import { commandLine } from "../terminal/command-line";
import { print } from "../terminal/print";
import { draftTests } from "./draft-tests";
import { conversationLines, turnLines } from "./list-conversations";
import { isSpreadsheet, readCsvTests } from "./read-csv";
import { filesIn, readConversationFiles } from "./read-files";
import { freeFiles, writeTests, yamlOf } from "./write-tests";

export interface ImportFlags {
  conversation?: string;
  turn?: number;
  type?: TestType;
  all?: boolean;
  out?: string;
  name?: string;
  criterion?: string[];
  model?: string;
  draft: boolean;
  keepPersonalData?: boolean;
}

/** Standard output is kept for the YAML. */
const say = (line: string) => print([plainText(line)], process.stderr);

function withoutPersonalData<Document extends object>(documents: Document[], flags: ImportFlags) {
  if (flags.keepPersonalData) return { documents, replaced: "" };
  const copies = documents.map(replacePersonalData);
  return {
    documents: copies.map(({ document }) => document),
    replaced: describeReplaced(copies.map(({ counts }) => counts)),
  };
}

function chosen(conversations: Conversation[], wanted: string | undefined): Conversation[] {
  if (wanted === undefined) return conversations;
  const found = conversations.filter(({ id }) => id === wanted);
  if (found.length > 0) return found;
  const hint =
    suggest(
      wanted,
      conversations.map(({ id }) => id),
    ) || " Without --conversation, they are listed.";
  throw new Refusal(`There is no conversation "${wanted}".${hint}`);
}

function list(conversations: Conversation[], paths: string[], flags: ImportFlags): void {
  const [first] = conversations;
  const command = commandLine(
    "import",
    ...paths,
    ...(flags.conversation ? ["--conversation", flags.conversation] : []),
  );
  if (first && conversations.length === 1) {
    print([...turnLines(first), "", `Make a test of an agent's turn: ${command} --turn N`]);
  } else {
    print([...conversationLines(conversations), "", `See one's turns: ${command} --conversation ID`]);
  }
}

function testsOf(conversations: Conversation[], { all, turn, type, name }: ImportFlags): MadeTest[] {
  if (!all && conversations.length > 1) {
    throw new Refusal(
      `There are ${conversations.length} conversations. Pick one with --conversation ID, or pass --all.`,
    );
  }
  if (!all && turn === undefined && type !== "simulation")
    throw new Refusal("Pick a turn with --turn N, or pass --all.");
  return conversations.flatMap((conversation) => {
    const { turns } = conversation;
    return (all ? testableTurns(turns, type) : [(turn ?? 1) - 1]).map((index) => {
      const made = makeTest(conversation, { turn: index, type: type ?? usualType(turns[index]), name });
      if ("problem" in made) throw new Refusal(made.problem);
      return made;
    });
  });
}

async function deliver(made: MadeTest[], replaced: string, flags: ImportFlags): Promise<void> {
  if (made.length === 0)
    throw new Refusal(`No turn makes ${flags.type ? `a test of type ${flags.type}` : "a test"}.`);
  // Refused before a model is paid for drafts that could not be saved.
  if (flags.out) freeFiles(made, flags.out);
  const judged = made.map((one) => ({ ...one, test: withCriteria(one.test, flags.criterion ?? []) }));
  const tests = flags.draft ? await draftTests(judged, flags.model, say) : judged;
  if (flags.out) {
    const files = writeTests(tests, flags.out);
    say(`Wrote ${counted(tests.length, "test")} to ${files.length === 1 ? files[0] : flags.out}.`);
  } else process.stdout.write(yamlOf(tests));

  if (replaced) say(`Replaced ${replaced}. Names and street addresses are as they were.`);
  const unwritten = tests.filter(({ test }) => unwrittenField(test)).length;
  if (unwritten > 0) {
    say(
      `Write the criterion where it says TO DO, in ${counted(unwritten, "test")}. --criterion gives one, and --model drafts one.`,
    );
  }
}

async function importCases(files: string[], flags: ImportFlags): Promise<void> {
  const stray = (["conversation", "turn", "type", "name", "criterion"] as const).find((name) => flags[name]);
  if (stray) throw new Refusal(`--${stray} is for conversations. Every row of a spreadsheet becomes a test.`);
  const written = files.flatMap(readCsvTests);
  for (const { header } of new Set(written.flatMap(({ unusedColumns = [] }) => unusedColumns)))
    say(
      `The column "${header}" became a variable that no row uses, and checks nothing. ${columnAdvice(header)}`,
    );
  const rows = written.map(({ value }) => testSchema.parse(expandShorthand(value)));
  const { documents, replaced } = withoutPersonalData(rows, flags);
  await deliver(
    documents.map((test) => ({ test, notes: [] })),
    replaced,
    flags,
  );
}

export async function importFiles(paths: string[], flags: ImportFlags): Promise<void> {
  const files = filesIn(paths);
  if (files.every(isSpreadsheet)) return importCases(files, flags);
  if (files.some(isSpreadsheet))
    throw new Refusal("Import spreadsheets and conversations one after the other.");
  const conversations = chosen(readConversationFiles(files), flags.conversation);
  const wantsTests = flags.all || flags.turn || flags.type || flags.out || flags.name || flags.criterion;
  if (!wantsTests) return list(conversations, paths, flags);
  const { documents, replaced } = withoutPersonalData(conversations, flags);
  await deliver(testsOf(documents, flags), replaced, flags);
}
