// A step that changes tracked files makes later steps check a tree that will not be delivered.
import { minus } from "../../platform/lists.ts";
import type { CheckRun } from "../gather/checks.ts";
import type { Edit } from "../gather/rewrites.ts";
import type { Trial } from "./evidence.ts";
import { type Finding, finding, waiver } from "./finding.ts";

export function rewriteFindings(runs: readonly CheckRun[], trial: Trial, baseRuns: readonly CheckRun[]): Finding[] {
  // A generator or a fixer may rightly change a tree that is not the candidate's, such as one that lacks its new tests.
  if (!trial.isDelivered) return [];
  const onBase = baseRuns.flatMap((run) => run.edits);
  const [usual, stale] = [new Set<string>(), new Set<string>()];
  const found: Finding[] = [];
  for (const edit of runs.flatMap((run) => run.edits)) {
    const { path, step, patch } = edit;
    if (onBase.some((other) => isSameEdit(edit, other, trial.changed))) usual.add(path);
    // Output that the change left alone is somebody else's to rebuild. Output that it edited must be what the build makes.
    else if (trial.buildOutputs.includes(path) && !trial.changed.has(path)) stale.add(path);
    else
      found.push(
        finding(
          { kind: edit.isLayout ? "file_formatted" : "file_rewritten", check: step.check, path, step, patch },
          { places: [{ path, line: null }], grant: waiver(`${step.check}: ${path}`) },
        ),
      );
  }
  if (usual.size > 0) found.push(finding({ kind: "usual_edits", paths: [...usual] }));
  if (stale.size > 0) found.push(finding({ kind: "stale_output", paths: [...stale] }));
  return found;
}

const isAmong = (lines: readonly string[], others: readonly string[]): boolean => minus(lines, others).length === 0;

function isSameEdit(edit: Edit, onBase: Edit, changed: Trial["changed"]): boolean {
  const mayHaveMoved = changed.get(edit.path) === "added" && changed.get(onBase.path) === "deleted";
  if ((edit.path !== onBase.path && !mayHaveMoved) || !isAmong(edit.removed, onBase.removed)) return false;
  // What a step writes may be random. In the candidate's own files it must be what it writes on the base.
  return changed.has(edit.path) ? isAmong(edit.added, onBase.added) : edit.added.length <= onBase.added.length;
}

/** Source or a build step that edits the tests on disk would defeat the seal. Some suites do it on the base too. */
export function rewrittenTests(
  runs: readonly CheckRun[],
  { changed }: Trial,
  baseRuns: readonly CheckRun[],
): Finding[] {
  const usual = new Set(baseRuns.at(-1)?.rewritten);
  for (const { name: check, rewritten } of runs) {
    const path = rewritten.find((one) => !usual.has(one) && !changed.has(one));
    if (path) return [finding({ kind: "test_rewritten", check, path }, { places: [{ path, line: null }] })];
  }
  return [];
}
