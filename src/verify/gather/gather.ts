// The first stage: reads the two trees, runs what has to be run, and returns what it saw.

import type { Place, Plan, VerifyRequest } from "../../campaign/verification.ts";
import { keyOf } from "../../ecosystems/census.ts";
import { collect } from "../../ecosystems/registry.ts";
import { OmsError } from "../../platform/errors.ts";
import { limitsOf } from "../../sandbox/limits.ts";
import { scanCommits, testKeysAmong } from "../../secrets/scan.ts";
import { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { uncoveredBy } from "../coverage/uncovered.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { SetupFailure } from "../dependencies/install.ts";
import type { Evidence } from "../findings/evidence.ts";
import { findingsIn } from "../findings/findings.ts";
import { diagnose, unreachableFrom } from "../needs/diagnose.ts";
import { planDigest } from "../plan.ts";
import { kindOf } from "../planning/check-kind.ts";
import { prove } from "../proof/prove.ts";
import { withTrustedSetup } from "../seal/trusted-setup.ts";
import { grantsOf, type Ruled, verdictOn } from "../verdict/verdict.ts";
import { baseline, baseRuns, confirmBaseRuns, obstacleTo } from "./baseline.ts";
import { type CheckRun, runChecks } from "./checks.ts";
import { knownFailuresOf } from "./failures.ts";
import { tailOf } from "./logs.ts";
import { editedPlaces, MAX_LOCATED, testPlace } from "./places.ts";
import { sealedEditsOf } from "./sealed-edits.ts";
import { type Change, runSealed, sealChange } from "./sealed-runs.ts";
import { unreachedBy } from "./unreached.ts";

export async function gather(context: Context, base: Tree, request: VerifyRequest): Promise<Evidence> {
  const { git, plan } = context;
  const candidate = await Tree.read(git, request.candidate, base);
  const history = { from: [request.base, ...(request.scanned ?? [])], to: request.candidate };
  // The checks still run after a secret is found, so that one attempt can fix both.
  const secrets = await scanCommits(git, history, limitsOf(plan).file_mb * 1024 * 1024);
  const evidence: Evidence = {
    commit: candidate.commit,
    tree: candidate.id,
    planDigest: planDigest(plan),
    hasChecks: plan.checks.length > 0,
    testChecks: plan.checks.filter((check) => kindOf(check) === "test").map(({ name }) => name),
    isProofRequired: request.requireProof ?? false,
    paths: candidate.paths,
    secrets,
    testKeys: testKeysAmong(secrets),
    // The runs fill in the rest.
    knownFailures: [],
    baseRuns: [],
    whyChecksFail: null,
    sealedChanges: [],
    sealedEdits: [],
    withheld: [],
    configuration: null,
    swappedTools: [],
    unfollowed: [],
    setupFailure: null,
    trials: [],
    replayed: [],
    definitions: new Map(),
    gained: [],
    unreached: [],
    uncovered: null,
    proof: null,
    notes: [],
    caveats: [],
  };
  const seen = evidence.hasChecks ? await runAll(context, request, base, candidate, evidence) : evidence;
  return { ...seen, notes: [...context.notes], caveats: [...context.caveats] };
}

async function runAll(
  context: Context,
  request: VerifyRequest,
  base: Tree,
  candidate: Tree,
  known: Evidence,
): Promise<Evidence> {
  const otherVersions = await checkBase(context, base, request);
  const runChangeAgainst = async (runs: CheckRun[] | SetupFailure): Promise<Evidence> => {
    if (runs instanceof SetupFailure && runs.isOutage) throw runs;
    // A worker's change may be what repairs a broken setup.
    const evidence = { ...known, baseRuns: runs instanceof SetupFailure ? [] : runs };
    evidence.knownFailures = knownFailuresOf(context.plan, evidence.baseRuns);
    const grants = grantsOf(request, evidence.knownFailures);
    await runChange(context, request, { base, candidate, baseRuns: evidence.baseRuns, grants }, evidence);
    return evidence;
  };
  let evidence = await runChangeAgainst(await baseRuns(context, base));

  if (dependsOnBaseline(context, request, evidence)) {
    // A stored baseline may be out of date, since the base may have gone red too.
    const confirmed = await confirmBaseRuns(context, base);
    if (confirmed instanceof SetupFailure || outcomeOf(confirmed) !== outcomeOf(evidence.baseRuns))
      evidence = await runChangeAgainst(confirmed);
  }
  const open = openFindings(evidence, request);
  if (request.isReview && open.some(({ kind }) => kind === "still_failing"))
    evidence.whyChecksFail = {
      needs: await diagnose({ ...context, notes: new Set(), caveat() {} }, base),
      otherVersions,
    };
  else if (request.isReview && open.some(({ kind }) => kind === "failed"))
    evidence.whyChecksFail = {
      needs: await unreachableFrom(context, candidate, evidence.trials.at(-1)?.runs ?? []),
      otherVersions: [],
    };
  evidence.definitions = await definitionsOf(candidate, open);
  return evidence;
}

/** Whether the comparison with the base's runs is what counts against the change. */
function dependsOnBaseline({ plan }: Context, request: VerifyRequest, evidence: Evidence): boolean {
  // With no test changed, the baseline also decides whether a test went from red to green.
  const lacksProof = evidence.proof?.level === "unproven" && evidence.sealedChanges.length === 0;
  const needsProof = request.requireProof || (!request.isReview && plan.proof !== "report");
  return (lacksProof && needsProof) || openFindings(evidence, request).some(({ seenIn }) => seenIn.length > 0);
}

function outcomeOf(runs: readonly CheckRun[]): string {
  const testsOf = ({ census }: CheckRun): string[] =>
    census?.tests.map((test) => keyOf(test) + test.status).sort() ?? [];
  return JSON.stringify(runs.map((run) => [run.exit, testsOf(run), run.edits.map(({ path }) => path)]));
}

function openFindings(evidence: Evidence, request: VerifyRequest): Ruled[] {
  const { findings } = verdictOn(findingsIn(evidence), grantsOf(request, evidence.knownFailures));
  return findings.filter(({ outcome }) => outcome !== "note");
}

/** Throws if nothing can be judged. For a review, returns the toolchains that differ from a red base's pinned ones. */
async function checkBase(context: Context, base: Tree, { isReview }: VerifyRequest): Promise<string[]> {
  if (!isReview) {
    const obstacle = await obstacleTo(context);
    if (obstacle) throw new OmsError("The checks cannot run.", obstacle);
    return [];
  }
  const { cannotStart, otherVersions = [] } = await baseline(context, base);
  if (!cannotStart) return otherVersions;
  const lines = cannotStart.split("\n");
  throw new OmsError(`The base cannot be checked. ${lines.slice(0, -1).join("\n")}`, lines.at(-1) ?? "");
}

/** Fills in `evidence` step by step, and leaves out the slow steps once it holds a failure. */
async function runChange(context: Context, request: VerifyRequest, change: Change, evidence: Evidence): Promise<void> {
  const { base, candidate } = change;
  let sealed = await sealChange(context, change);
  const unlessSetupFails = (error: unknown): void => {
    if (!(error instanceof SetupFailure) || error.isOutage) throw error;
    evidence.setupFailure = tailOf(error.output);
  };
  const ran = await runSealed(context, change, sealed).catch(unlessSetupFails);
  if (ran) sealed = ran;
  const { seal, strict, configuration } = sealed;
  evidence.sealedChanges = strict.changes;
  evidence.unfollowed = seal.unfollowed;
  evidence.withheld = seal.withheld;
  evidence.configuration = configuration;
  evidence.trials = ran?.trials ?? [];
  evidence.swappedTools = ran?.swappedTools ?? [];

  const own = evidence.trials.at(-1)?.runs;
  const hasFailed = (): boolean => openFindings(evidence, request).some(({ outcome }) => outcome === "fail");
  // Edited tests are always compared by reading. The further runs that could clear them are made only if nothing failed.
  if (sealed.edits.length > 0) {
    const isSettling = seal !== strict && own?.length === context.plan.checks.length && !hasFailed();
    evidence.sealedEdits = await sealedEditsOf(context, change, sealed, isSettling ? own : undefined);
  }
  const replays = collect(({ census }) => census?.replayed);
  evidence.replayed = own?.filter(({ log }) => replays.some((sign) => sign.test(log))).map(({ name }) => name) ?? [];
  if (!own || hasFailed()) return;
  if (request.gained)
    evidence.gained = (await runGained(context, request.gained, change).catch(unlessSetupFails)) ?? [];
  if (hasFailed()) return;

  // One part of a goal may leave the tests red until the others come. The whole goal is asked about again.
  const isPartOfGoal = request.tolerateBaseFailures && own.some(({ exit }) => exit !== 0);
  const checks = [...context.plan.checks, ...(request.gained?.checks ?? [])];
  if (!isPartOfGoal)
    evidence.unreached = await unreachedBy(context.plan.checks, own, candidate, evidence.knownFailures);
  const uncovered = isPartOfGoal ? null : await uncoveredBy(checks, [...own, ...evidence.gained], base, candidate);
  evidence.uncovered = uncovered && {
    ...uncovered,
    places: await editedPlaces(base, candidate, uncovered.paths.slice(0, MAX_LOCATED)),
  };

  // A campaign verifies again after each answer, so its proof waits until no question is open. A reviewer gets the
  // proof along with the questions, unless a flaky test would spoil it.
  const isWorthProving = openFindings(evidence, request).every(({ kind }) => request.isReview && kind !== "flaky");
  if (isWorthProving && !request.skipProof)
    evidence.proof = await prove(context, { base, candidate, seal, runs: { base: change.baseRuns, candidate: own } });
}

/** Checks that the base did not have, such as a project's first tests. They can only add to the gate. */
async function runGained(given: Context, plan: Plan, { base, candidate }: Change): Promise<CheckRun[]> {
  if (plan.checks.length === 0) return [];
  const context = { ...given, plan };
  const dependencies = await dependenciesOf(context, await withTrustedSetup(context, base, candidate), base);
  return runChecks(context, "new checks", candidate, dependencies);
}

async function definitionsOf(candidate: Tree, findings: readonly Ruled[]): Promise<Map<string, Place>> {
  const definitions = new Map<string, Place>();
  for (const test of findings.flatMap((one) => ("test" in one ? one.test : [])).slice(0, MAX_LOCATED)) {
    const place = await testPlace(candidate, test);
    if (place) definitions.set(keyOf(test), place);
  }
  return definitions;
}
