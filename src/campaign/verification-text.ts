// Parts of a plan and of a verdict, as text. They stand apart from the schemas, which `oms status` must not load.
import { shellWord } from "../platform/text.ts";
import type { Check, Place, Verification } from "./verification.ts";

/** A step as one command that can be typed at the root. */
export function commandLine({ run, cwd = "." }: Pick<Check, "run" | "cwd">): string {
  if (cwd === ".") return run;
  const folder = /^\w[\w./-]*$/.test(cwd) ? cwd : shellWord(`./${cwd}`);
  return /[;#\n]|\|\||(?<![&>])&(?![&>])/.test(run) ? `cd ${folder} || exit\n${run}` : `cd ${folder} && ${run}`;
}

/** The same, leaving the shell where it was, so that another command can follow. */
export function isolated(step: Pick<Check, "run" | "cwd">): string {
  return (step.cwd ?? ".") === "." ? step.run : `(${commandLine(step)})`;
}

export function describePlace({ path, line }: Place): string {
  return line === null ? path : `${path}:${line}`;
}

export function describeSealedChange({
  path,
  change,
  unsealed,
  onlyAdds,
}: Verification["sealedChanges"][number]): string {
  if (change === "added") return `Adds ${path}, which is part of the checks.`;
  if (onlyAdds) return `Adds to the tests in ${path}, and keeps those that were there.`;
  const remark = unsealed ? "as the advisor allowed" : "which is part of the checks";
  return `${change === "deleted" ? "Deletes" : "Changes"} ${path}, ${remark}.`;
}
