import { type Command, Option } from "commander";
import { addDataOption, someText } from "./options";

/** For a command that reads or changes stored runs. */
export function addStoreOptions(command: Command): Command {
  const server = new Option("--server <url>", "use a server's runs, with the key in REHEARSE_API_KEY");
  return addDataOption(command).addOption(server.argParser(someText).conflicts("dataDir"));
}
