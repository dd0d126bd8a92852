import { spawn } from "node:child_process";
import { once } from "node:events";
import { findMoto } from "../programs";

export interface Moto {
  url: string;
  stop(): Promise<void>;
}

/** Starts the AWS emulator on a free loopback port. */
export async function startMoto(): Promise<Moto> {
  const { PATH, HOME } = process.env;
  const server = spawn(await findMoto(), ["--host", "127.0.0.1", "--port", "0"], {
    env: { PATH, HOME, AWS_EC2_METADATA_DISABLED: "true" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);

  const url = await new Promise<string>((resolve, reject) => {
    let printed = "";
    const read = (text: string) => {
      printed += text;
      const address = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(printed)?.[1];
      if (!address) return;
      server.stderr.off("data", read).resume();
      resolve(address);
    };
    server.stderr.setEncoding("utf8").on("data", read);
    exited.then(() => reject(new Error(`moto did not start: ${printed}`)), reject);
  });
  return {
    url,
    async stop() {
      process.off("exit", kill);
      kill();
      await exited;
    },
  };
}
