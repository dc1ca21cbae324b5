import type { Proof } from "../../campaign/verification.ts";
import { patchOf } from "./patch.ts";
import type { LineResult } from "./result.ts";
import type { Target } from "./targets.ts";

/** A line is as good as its worst finding. */
const WORST_FIRST: LineResult["kind"][] = ["unnoticed", "untried", "noticed", "immutable"];

/** The findings by line. */
export function linesOf(
  findings: ReadonlyMap<Target, LineResult>,
): Pick<Proof, "unnoticed" | "untried" | "triedLines"> {
  const all = [...findings]
    .flatMap(([{ code, lines }, finding]) => lines.map((line) => ({ code, path: code.path, line, finding })))
    .sort(
      (one, other) =>
        one.path.localeCompare(other.path) ||
        one.line - other.line ||
        WORST_FIRST.indexOf(one.finding.kind) - WORST_FIRST.indexOf(other.finding.kind),
    );
  const worst = all.filter(({ path, line }, index) => all[index - 1]?.path !== path || all[index - 1]?.line !== line);
  const result: ReturnType<typeof linesOf> = { unnoticed: [], untried: [], triedLines: 0 };
  for (const { code, path, line, finding } of worst) {
    if (finding.kind === "noticed" || finding.kind === "unnoticed") result.triedLines++;
    if (finding.kind === "unnoticed")
      result.unnoticed.push({
        path,
        line,
        tried: `The tests still pass when ${finding.mutant.how}.`,
        patch: patchOf(code, finding.mutant),
      });
    if (finding.kind !== "untried") continue;
    const group = result.untried.find((other) => other.path === path && other.reason === finding.reason);
    if (group) group.lines.push(line);
    else result.untried.push({ path, lines: [line], reason: finding.reason });
  }
  return result;
}
