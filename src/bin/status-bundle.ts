// Scripts poll `oms status`, so this bundle holds it and nothing more.
import { describeFailure } from "../cli/fail.ts";
import { printStatus } from "../cli/print-status.ts";

export function run(json: boolean): void {
  try {
    printStatus(json);
  } catch (error) {
    console.error(describeFailure(error));
    process.exitCode = 1;
  }
}
