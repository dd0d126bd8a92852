import type { Command } from "commander";

export function initCommand(program: Command): void {
  program
    .command("init")
    .description("write a starter suite")
    .argument("[directory]", "where to write it", ".")
    .action(async (directory) => {
      const { initSuite } = await import("../suite/init-suite");
      initSuite(directory);
    });
}
