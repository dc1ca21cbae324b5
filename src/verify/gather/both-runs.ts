// Runs the checks twice: with the base's tests (the sealed run), and with the candidate's own.
import type { Tree } from "../../workspace/tree.ts";
import { quickChecks } from "../cache/shortcuts.ts";
import type { Context } from "../context.ts";
import type { Trial } from "../findings/evidence.ts";
import type { Seal } from "../seal/seal.ts";
import { expectedTests } from "./expected.ts";
import { rerunPastGates } from "./gates.ts";
import { failuresIn, type Reference, runTrial, trialFrom } from "./trial.ts";

/**
 * The candidate's own tree is the last trial. There is only one when the two trees are the same, or when a quick check
 * has already failed. `own` is a trial of the candidate that was made under another seal, and need not run again.
 */
export async function bothRuns(
  context: Context,
  reference: Reference,
  seal: Seal,
  candidate: Tree,
  own?: Trial,
): Promise<Trial[]> {
  const label = seal.sealed.edited ? "candidate" : "sealed";
  const checks = own ? [] : quickChecks(context, reference.runs);
  const quick = checks.length > 0 ? await runTrial(context, reference, label, candidate, checks) : null;
  if (quick && failuresIn(quick, reference).length > 0) {
    context.notes.add("The slower checks did not run, since a quick one had already failed.");
    return [quick];
  }
  const flaked = quick?.reruns.length ? [quick] : [];
  const ownTrial = (against: Reference): Promise<Trial> =>
    own
      ? trialFrom(context, against, label, candidate, own.runs, own.reruns)
      : runTrial(context, against, label, candidate);
  if (!seal.sealed.edited) return [...flaked, await ownTrial(reference)];

  const sealed = await runTrial(context, reference, "sealed", seal.sealed);
  // The sealed run may have reached tests that the base did not, and the candidate's must repeat those too.
  const isMatched = failuresIn(sealed, reference).length === 0 && sealed.reruns.length === 0;
  const expected = isMatched ? await expectedTests(sealed.runs, reference.base, seal) : reference.expected;
  const candidateTrial = await ownTrial({ ...reference, expected });
  return [...flaked, await rerunPastGates(context, reference, seal, candidate, sealed, candidateTrial), candidateTrial];
}
