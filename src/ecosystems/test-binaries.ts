import { packagePath } from "../platform/package.ts";
import { shellWord } from "../platform/text.ts";
import type { StartRequest } from "./warm.ts";

/**
 * Runs the check once to build its test binaries, which `oms-keep` sets aside, and then serves trials with them.
 * `exports` are the shell assignments that make the build tool start each binary through `oms-keep`.
 */
export function keepingBinaries(tool: "go" | "cargo", { command, node }: StartRequest, exports = ""): string {
  const folder = packagePath("config/verify/warm/binaries");
  return [
    'OMS_KEPT="$(mktemp -d)"',
    // Without OMS_HITS the switch panics. So code that runs during the build, where no mutant could reach it, stops the build.
    `(unset OMS_WARM OMS_HITS; export OMS_KEPT PATH=${shellWord(`${folder}/bin`)}:"$PATH" ${exports}`,
    command,
    ') >"$OMS_KEPT/output" 2>&1 || :',
    `${shellWord(node)} ${shellWord(`${folder}/driver.cjs`)} ${tool} "$OMS_KEPT"`,
  ].join("\n");
}
