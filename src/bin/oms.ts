#!/usr/bin/env node
// Scripts poll `oms status`, so this file holds it and nothing more. Every other command is loaded from `commands.js`.
import { pathToFileURL } from "node:url";
import { describeFailure } from "../cli/fail.ts";
import { printStatus } from "../cli/print-status.ts";
import { packagePath } from "../platform/package.ts";

async function main(args: string[]): Promise<void> {
  if (args[0] === "status" && (args.length === 1 || args.join(" ") === "status --json"))
    return printStatus(args.length > 1);
  const commands: typeof import("./commands.ts") = await import(pathToFileURL(packagePath("dist", "commands.js")).href);
  await commands.run(args);
}

main(process.argv.slice(2)).catch((error) => {
  console.error(describeFailure(error));
  process.exitCode = 1;
});
