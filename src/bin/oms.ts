#!/usr/bin/env node
import { describeFailure } from "../cli/fail.ts";

const args = process.argv.slice(2);
// A reader such as `head` may leave before the output ends.
process.stdout.on("error", () => process.exit());
try {
  // Scripts poll these two, so they skip the argument parser.
  if (["status", "status --json"].includes(args.join(" ")))
    await (await import("../cli/status.ts")).status({ json: args.length > 1 });
  else await (await import("../cli/program.ts")).runProgram(args);
} catch (error) {
  console.error(describeFailure(error));
  process.exitCode = 1;
}
