import { print } from "../terminal/print";
import { streamForPeople } from "./present-results";
import { prepareReports, writeOutputs } from "./report-files";

/** The files that a command's flags ask for, checked before its work. `emit` prints the result and writes them. */
export function prepareOutputs<Flag extends string>(
  paths: Record<Flag, string | undefined>,
  inputs: string[] = [],
) {
  const files = Object.entries<string | undefined>(paths).flatMap(([name, path]) =>
    path === undefined ? [] : [{ name: name as Flag, flag: `--${name}`, path }],
  );
  prepareReports(files, inputs);
  return {
    files,
    async emit(lines: string[], contents: Record<Flag, () => Iterable<string>>): Promise<void> {
      print(lines, streamForPeople(files));
      await writeOutputs(files, ({ name }) => contents[name]());
    },
  };
}

export const asJson = (value: unknown) => () => [`${JSON.stringify(value, null, 2)}\n`];
