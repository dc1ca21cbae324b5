// Seals the change and runs the checks on it, unless its setup must be approved first.
import type { Tree } from "../../workspace/tree.ts";
import { withoutRemovedTests } from "../census/removed.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { type Comparison, compareTests } from "../edits/compare.ts";
import type { Evidence, Trial } from "../findings/evidence.ts";
import { configurationFinding } from "../findings/findings.ts";
import { mayBeHarmless } from "../findings/test-edits.ts";
import { approvalFor } from "../seal/configuration.ts";
import { type Seal, sealOf } from "../seal/seal.ts";
import { swappedTools } from "../seal/tools.ts";
import { type Grants, verdictOn } from "../verdict/verdict.ts";
import { bothRuns } from "./both-runs.ts";
import type { CheckRun } from "./checks.ts";
import { expectedTests, reportedFiles } from "./expected.ts";
import { failuresOf, knownFailuresOf } from "./failures.ts";
import { editedPlaces } from "./places.ts";
import { failuresIn, type Reference } from "./trial.ts";
import { doubtAboutUpgrade } from "./upgrades.ts";

export interface Change {
  base: Tree;
  candidate: Tree;
  baseRuns: readonly CheckRun[];
  grants: Grants;
}

export interface Sealed {
  seal: Seal;
  /** The seal with nothing unsealed but what the operator allowed. */
  strict: Seal;
  /** The sealed files that the change edits, beyond those that were unsealed. */
  edits: readonly Comparison[];
  configuration: Evidence["configuration"];
}

/** Decides by reading alone which files the sealed run takes from the base, and what needs approval. */
export async function sealChange(context: Context, change: Change): Promise<Sealed> {
  const { base, candidate, grants } = change;
  const strict = await sealWith(context, change, []);
  const edits = await compareTests(base, candidate, strict, strict.broken);
  // A reviewer is asked only when a yes would pass, so the checks run as if the edited tests were unsealed.
  // For a worker they run so only if the edits may turn out to need no approval.
  const mayPass = ({ likeness }: Comparison): boolean =>
    mayBeHarmless(likeness) ||
    (grants.acceptedKinds ?? []).some(
      (kind) => kind === "test_edited" || (kind === "expectation_changed" && likeness === "revalued"),
    );
  const isTried = edits.length > 0 && (grants.isReview || edits.every(mayPass));
  const mayLoseTests =
    strict.mayLoseTests ||
    edits.some(
      ({ matches, likeness }) => likeness === "different" || matches.some((one) => one.likeness === "obsolete"),
    );
  const seal = isTried
    ? { ...(await sealWith(context, change, [...pathsOf(edits), ...destinationsOf(edits, base)])), mayLoseTests }
    : strict;
  const changes = [...seal.configuration, ...seal.data.map((path) => ({ path, install: false, lines: null }))];
  if (changes.length === 0) return { seal, strict, edits, configuration: null };
  const { id, diff } = await approvalFor(changes, base, candidate);
  const places = await editedPlaces(base, candidate, [...new Set(changes.map(({ path }) => path))]);
  return { seal, strict, edits, configuration: { id, diff: context.redact(diff), places } };
}

const pathsOf = (edits: readonly Comparison[]): string[] => edits.map(({ path }) => path);

/** The new files to which old tests have moved. */
function destinationsOf(edits: readonly Comparison[], base: Tree): string[] {
  const heirs = edits.flatMap(({ matches }) => matches.flatMap((match) => match.heirs));
  return [...new Set(heirs.map(({ path }) => path))].filter((path) => !base.files.has(path));
}

function sealWith(
  context: Context,
  { base, candidate, baseRuns, grants }: Change,
  more: readonly string[],
): Promise<Seal> {
  const known = knownFailuresOf(context.plan, baseRuns);
  const isGreen = baseRuns.every((run) => failuresOf(run, known).length === 0);
  return sealOf(context, base, candidate, [...grants.unsealed, ...more], {
    reported: reportedFiles(baseRuns),
    isGreen,
  });
}

/** Runs the checks under the seal. What they show may widen the seal, or settle a change of configuration. */
export async function runSealed(
  context: Context,
  change: Change,
  sealed: Sealed,
): Promise<Sealed & Pick<Evidence, "trials" | "swappedTools">> {
  const { base, candidate, baseRuns, grants } = change;
  const { seal, configuration } = sealed;
  const isUnapproved = configuration && verdictOn([configurationFinding(configuration)], grants).verdict !== "pass";
  // Setup has the network, so none of a change to it runs before the operator has seen it.
  if (isUnapproved && seal.configuration.some(({ install }) => install))
    return { ...sealed, trials: [], swappedTools: [] };

  const installed = (tree: Tree): ReturnType<typeof dependenciesOf> => dependenciesOf(context, tree, base);
  const isUpgrade = isUnapproved && seal.data.length === 0 && seal.configuration.every((one) => one.isUpgrade);
  const swapped =
    (seal.configuration.length > 0 && !isUpgrade) || baseRuns.length === 0
      ? []
      : swappedTools(await installed(base), await installed(candidate), seal.words);
  // A check's data, and the settings of a new folder, need no approval if the sealed run passes as the base has them.
  if (isUnapproved && seal.configuration.every(({ path }) => seal.optional.includes(path))) {
    const without = seal.sealed.with(new Map(seal.optional.map((path) => [path, base.files.get(path) ?? null])));
    const { trials, hasFailed } = await runUnder(context, change, { ...seal, sealed: without });
    if (!hasFailed) return { ...sealed, configuration: null, trials, swappedTools: swapped };
  }
  const { trials, hasFailed, mayPassUnsealed } = await runUnder(context, change, seal);
  const wider =
    grants.isReview && mayPassUnsealed ? await withMoreUnsealed(context, change, sealed, trials.at(-1)) : null;
  const ran = { ...sealed, trials, swappedTools: swapped, ...wider };
  if (!isUpgrade || (hasFailed && !wider)) return ran;
  // A new major version may move its program to another package, so that is a question here and no failure.
  const doubt = swapped[0]
    ? `another package now provides ${swapped[0]}`
    : await doubtAboutUpgrade(context, change, seal);
  return { ...ran, swappedTools: [], configuration: { ...configuration, upgrade: { doubt } } };
}

/** The old tests may need a helper that was only added to, or a fixture that is new. Null if unsealing does not help. */
async function withMoreUnsealed(
  context: Context,
  change: Change,
  { seal: { withheld, mayLoseTests }, strict, edits }: Sealed,
  own?: Trial,
): Promise<(Pick<Sealed, "seal" | "edits"> & { trials: Trial[] }) | null> {
  const old = withheld.filter((path) => change.base.files.has(path));
  for (const more of old.length > 0 && old.length < withheld.length ? [old, withheld] : [withheld]) {
    const edited = [...pathsOf(edits), ...more];
    const seal = {
      ...(await sealWith(context, change, [...edited, ...destinationsOf(edits, change.base)])),
      mayLoseTests,
    };
    const { trials, hasFailed } = await runUnder(context, change, seal, own);
    if (!hasFailed) return { seal, edits: await compareTests(change.base, change.candidate, strict, edited), trials };
  }
  return null;
}

async function runUnder(
  context: Context,
  { base, candidate, baseRuns, grants }: Change,
  seal: Seal,
  own?: Trial,
): Promise<{ trials: Trial[]; hasFailed: boolean; mayPassUnsealed: boolean }> {
  const required = await withoutRemovedTests(baseRuns, base, seal, (note) => context.notes.add(note));
  const reference: Reference = { base, runs: baseRuns, expected: await expectedTests(required, base, seal), grants };
  const trials = await bothRuns(context, reference, seal, candidate, own);
  const failures = trials.flatMap((trial) => failuresIn(trial, reference));
  const hasFailed = failures.length > 0;
  // Unsealing cannot help a change that fails with its own tests.
  const failsByItself = failures.some(({ kind, seenIn }) => kind === "failed" && seenIn.includes("candidate"));
  const isWhole = trials.at(-1)?.runs.length === context.plan.checks.length;
  return { trials, hasFailed, mayPassUnsealed: hasFailed && !failsByItself && isWhole && seal.withheld.length > 0 };
}
