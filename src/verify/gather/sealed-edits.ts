// The evidence about each sealed file that the change edits.
import type { Context } from "../context.ts";
import type { Comparison } from "../edits/compare.ts";
import { runEdits } from "../edits/runs.ts";
import type { Difference, EditRuns, SealedEdit } from "../findings/edit-evidence.ts";
import type { CheckRun } from "./checks.ts";
import { editedPlaces } from "./places.ts";
import type { Change, Sealed } from "./sealed-runs.ts";

const MAX_DIFFERENCES = 20;

/** `own` are the candidate's runs. Without them, as when it has failed, nothing more is run. */
export async function sealedEditsOf(
  context: Context,
  change: Change,
  { strict, edits }: Sealed,
  own?: readonly CheckRun[],
): Promise<SealedEdit[]> {
  const { base, candidate } = change;
  const runs = own ? await runEdits(context, { ...change, own, strict }, edits) : new Map<string, EditRuns>();
  const paths = edits.map(({ path }) => path);
  const places = await editedPlaces(base, candidate, paths);
  const redacted = (one: Difference): Difference => ({
    ...one,
    test: one.test && context.redact(one.test),
    before: context.redact(one.before),
    after: context.redact(one.after),
  });
  const heirsOf = ({ path, matches }: Comparison): string[] =>
    [...new Set(matches.flatMap(({ heirs }) => heirs.map((heir) => heir.path)))].flatMap((other) =>
      other === path ? [] : (candidate.files.get(other)?.id ?? []),
    );
  return edits.map((one, index) => ({
    place: places[index] ?? { path: one.path, line: null },
    before: base.files.get(one.path)?.id ?? null,
    after: candidate.files.get(one.path)?.id ?? null,
    heirs: heirsOf(one),
    likeness: one.likeness,
    followsSource: one.followsSource,
    differences: one.differences.slice(0, MAX_DIFFERENCES).map(redacted),
    runs: runs.get(one.path) ?? null,
  }));
}
