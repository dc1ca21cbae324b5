// Classifies each edit to a sealed test: harmless, a changed expectation, or one that the operator must judge.
import type { Doubt, Likeness, SealedEdit } from "./edit-evidence.ts";
import { type Finding, finding, idsOf } from "./finding.ts";

/** `failures` are the ids of what failed in the runs. */
export function testEditFindings(edits: readonly SealedEdit[], failures: readonly string[]): Finding[] {
  // An edit that looks harmless is not run while the change has another problem. That problem is reported in its place.
  const isWaiting = ({ runs, likeness }: SealedEdit): boolean => !runs && mayBeHarmless(likeness);
  const others = idsOf(edits.filter((edit) => !edit.runs && !isWaiting(edit)).map((edit) => editFinding(edit, [])));
  return edits.map((edit) => editFinding(edit, isWaiting(edit) ? [...failures, ...others] : []));
}

export const mayBeHarmless = (likeness: Likeness): boolean => likeness !== "different" && likeness !== "revalued";

function editFinding(edit: SealedEdit, causes: readonly string[]): Finding {
  const { place, before, after, heirs, likeness, differences, runs } = edit;
  const { path } = place;
  const places = [differences.find((one) => one.place?.path === path)?.place ?? place];
  const details = { places, grant: { kind: "unseal", subjects: [path] } } as const;
  if (before === null) return finding({ kind: "sealed_file_added", path, before, after }, details);

  const content = { path, before, after, heirs, differences: differences.map(({ place: _, ...shown }) => shown) };
  const pinsNewBehaviour =
    runs?.notRun.length === 0 && runs.oldOnNewSource === "fails" && runs.newOnOldSource === "fails";
  if (likeness === "revalued" && pinsNewBehaviour) return finding({ kind: "expectation_changed", ...content }, details);
  const doubt = doubtAbout(edit);
  if (!doubt)
    return finding({ kind: "test_refactored", path, likeness, mutants: runs?.mutants?.kept ?? 0 }, { places });
  return finding({ kind: "test_edited", ...content }, { ...details, causes, aboutEdit: doubt });
}

function doubtAbout({ likeness, followsSource, differences, runs }: SealedEdit): Doubt | null {
  const lost = runs?.mutants?.lost ?? [];
  if (likeness === "revalued" && runs?.notRun.length === 0) return { reason: "same_source", differences };
  if (differences.length > 0 && !runs?.notRun.length) return { reason: "differs", differences, lost };
  if (runs?.notRun.length) return { reason: "not_run", titles: runs.notRun };
  if (likeness === "different" || !runs?.oldOnNewSource || runs.oldOnNewSource === "still_needed")
    return { reason: "unknown" };
  if (runs.oldOnNewSource === "covered_up") return { reason: "hides_failure" };
  if (runs.oldOnNewSource === "fails") {
    // The old tests name what the source has renamed, moved or removed, and the new ones differ in nothing else.
    if (followsSource && (likeness === "same" || likeness === "obsolete")) return null;
    return { reason: runs.newOnOldSource === "fails" ? "new_behaviour" : "hides_failure" };
  }
  if (lost.length > 0) return { reason: "weaker", lost };
  return likeness !== "rearranged" || runs.mutants?.isConclusive ? null : { reason: "unknown" };
}
