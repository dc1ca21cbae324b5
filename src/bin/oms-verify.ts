#!/usr/bin/env node
import { runVerifyProgram } from "../cli/verify/program.ts";

// A reader such as `head` may leave before the output ends. The exit code still tells the verdict.
process.stdout.on("error", () => {});
process.exitCode = await runVerifyProgram(process.argv.slice(2));
