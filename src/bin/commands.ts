import { describeFailure } from "../cli/fail.ts";
import { runProgram } from "../cli/program.ts";

export async function run(args: string[]): Promise<void> {
  // A reader such as `head` may leave before the output ends.
  process.stdout.on("error", () => process.exit());
  try {
    await runProgram(args);
  } catch (error) {
    console.error(describeFailure(error));
    process.exitCode = 1;
  }
}
