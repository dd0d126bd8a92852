import { statSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { valueAt } from "#core/data/json";
import { suggest } from "#core/text/suggest";
import { fold } from "#core/text/wording";
import { Refusal } from "#service/refusal";
import type { Entry, ProjectFiles } from "./project-files";

/** `wanted` is an id, a name, or a config file, which may be a branch's. */
export function chooseAgent(files: ProjectFiles, wanted: string | undefined): Entry {
  const { listed, unlisted } = files.entries("agent");
  const agents = listed.length > 0 ? listed : unlisted;
  const [first] = agents;
  if (first && agents.length === 1 && wanted === undefined) return first;

  const named = [...listed, ...unlisted].map((entry) => ({
    ...entry,
    name: String(valueAt(files.peek(entry)?.value, "name") ?? basename(entry.file, ".json")),
  }));
  const describe = (some: typeof named) =>
    some.map(({ name, file }) => `"${name}" (${relative(files.directory, file)})`).join(", ");
  const refuse = (message: string) => new Refusal(message, { file: join(files.directory, "agents.json") });
  if (wanted === undefined) {
    if (!first) throw refuse("The project has no agent. `elevenlabs agents pull` fetches yours.");
    throw refuse(
      `The project has several agents. Pick one with --agent: ${describe(named.slice(0, agents.length))}.`,
    );
  }

  const paths = [resolve(files.directory, wanted), resolve(wanted)];
  const ways: ((agent: (typeof named)[number]) => boolean)[] = [
    ({ id }) => id === wanted,
    ({ file }) => paths.includes(file),
    // A branch's file has its agent's name, and is not in the index.
    ({ name, namedAt }) => name === wanted && namedAt !== undefined,
    ({ name }) => fold(name) === fold(wanted),
    ({ file }) => [basename(file), basename(file, ".json")].includes(wanted),
  ];
  const fitting = ways.map((fits) => named.filter(fits)).find((some) => some.length > 0) ?? [];
  if (fitting.length > 1)
    throw refuse(`Several agents fit "${wanted}". Give an id or a file: ${describe(fitting)}.`);
  if (fitting[0]) return fitting[0];
  const file = paths.find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  if (file) return { file };
  const hint =
    suggest(
      wanted,
      named.map(({ name }) => name),
    ) || (first ? ` It has: ${describe(named)}.` : "");
  throw refuse(`The project has no agent "${wanted}".${hint}`);
}
