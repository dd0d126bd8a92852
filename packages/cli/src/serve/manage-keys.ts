import { oneLine } from "#core/text/wording";
import { hasStore } from "#local/open-store";
import { type ApiKey, createKey, keyNameSchema, listKeys, revokeKey } from "#service/access/keys";
import { Refusal } from "#service/refusal";
import { commandsFor, type DataFlags, withStore } from "../results/data-directory";
import { print } from "../terminal/print";
import { tableLines } from "../terminal/table";
import { serverDirectory } from "./server-directory";

const columns = ["Id", "Access", "Made", "Ends with", "Name"].map((heading) => ({ heading }));
const accessWords = { read: "read-only", write: "read-write" };

async function storedKeys(directory: string): Promise<ApiKey[]> {
  return hasStore(directory) ? withStore(directory, ({ table }) => listKeys({ table })) : [];
}

function row({ id, access, created_at_unix_secs: made = 0, ends_with = "", name }: ApiKey): string[] {
  return [
    id,
    accessWords[access],
    new Date(made * 1000).toISOString().slice(0, 10),
    ends_with,
    oneLine(name),
  ];
}

export async function showKeys(flags: DataFlags): Promise<void> {
  const directory = serverDirectory(flags);
  const keys = await storedKeys(directory);
  if (keys.length > 0) print(tableLines(columns, keys.map(row)));
  else
    print([`There are no keys in ${directory}. \`${commandsFor(directory)("keys", "create")}\` makes one.`]);
}

/** Only the key goes to standard output, so that a script can capture it. */
export async function makeKey(written: string, flags: DataFlags & { readOnly?: boolean }): Promise<void> {
  const name = keyNameSchema.safeParse(written).data;
  if (!name) throw new Refusal("A key's name is 1 to 100 characters.");
  const directory = serverDirectory(flags);
  const access = flags.readOnly ? "read" : "write";
  const { key, token } = await withStore(directory, ({ table }) => createKey(table, { name, access }));
  print(
    [`Made the ${accessWords[access]} key ${key.id} in ${directory}. It is shown only now:`],
    process.stderr,
  );
  print([token]);
}

export async function revoke(wanted: string, flags: DataFlags): Promise<void> {
  const directory = serverDirectory(flags);
  const matches = (await storedKeys(directory)).filter(({ id, name }) => id === wanted || name === wanted);
  const [key] = matches;
  if (!key) throw new Refusal(`No key in ${directory} has that id or name. \`rehearse keys\` lists them.`);
  if (matches.length > 1) {
    throw new Refusal(`Several keys have that name. Give an id: ${matches.map(({ id }) => id).join(", ")}.`);
  }
  await withStore(directory, ({ table }) => revokeKey(table, key.id));
  print([`Revoked ${key.id} (${oneLine(key.name)}).`]);
}
