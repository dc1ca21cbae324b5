import type { Verification, VerifyRequest } from "../campaign/verification.ts";
import { OmsError } from "../platform/errors.ts";
import { clip, oneLine, printable } from "../platform/text.ts";
import { Tree } from "../workspace/tree.ts";
import type { Context } from "./context.ts";
import { uncoveredBy } from "./coverage/uncovered.ts";
import { dependenciesOf } from "./dependencies/cache.ts";
import { SetupFailure } from "./dependencies/install.ts";
import { noteLimits } from "./findings/limits.ts";
import { locate } from "./findings/places.ts";
import { baseRuns, confirmBaseRuns, obstacleTo } from "./gather/baseline.ts";
import { bothRuns } from "./gather/both-runs.ts";
import { resultOf } from "./gather/checks.ts";
import { runGained } from "./gather/gained.ts";
import { excerptsOf, tailOf } from "./gather/logs.ts";
import { type Expectations, expectationsOf, type Trial } from "./gather/trial.ts";
import { planDigest } from "./plan.ts";
import { prove } from "./proof/prove.ts";
import { approvalFor } from "./seal/configuration.ts";
import { type Seal, sealOf } from "./seal/seal.ts";
import { swappedTools } from "./seal/tools.ts";

const MAX_PROBLEMS = 30;
const MAX_DIFF_CHARS = 8000;
const NEEDS_APPROVAL = "The candidate changes how it is checked or installed, which only the operator can approve.";

type Decision = Pick<Verification, "verdict" | "problems"> & Partial<Verification>;

export async function verify(context: Context, request: VerifyRequest): Promise<Verification> {
  const first = await verifyAgainst(context, request, baseRuns);
  if (first.verdict !== "fail" || first.checks.length === 0) return first;
  const base = await Tree.read(context.git, request.base);
  const outcomeOf = (runs: Awaited<ReturnType<typeof baseRuns>>): string =>
    JSON.stringify(runs instanceof SetupFailure ? null : runs.map(({ exit, census }) => [exit, census]));
  const holds = outcomeOf(await baseRuns(context, base)) === outcomeOf(await confirmBaseRuns(context, base));
  return holds ? first : verifyAgainst(context, request, confirmBaseRuns);
}

async function verifyAgainst(context: Context, request: VerifyRequest, runsOf: typeof baseRuns): Promise<Verification> {
  const [base, candidate] = await Promise.all([
    Tree.read(context.git, request.base),
    Tree.read(context.git, request.candidate),
  ]);
  const obstacle = await obstacleTo(context);
  if (obstacle) throw new OmsError("The checks cannot run.", obstacle);
  const onBase = await runsOf(context, base);
  if (onBase instanceof SetupFailure && onBase.isOutage) throw onBase;
  const runs = onBase instanceof SetupFailure ? [] : onBase;
  const reported = new Set(runs.flatMap(({ census }) => census?.tests.map(({ file }) => file) ?? []));
  const seal = await sealOf(context, base, candidate, request.unsealed, [...reported]);
  const expectations = await expectationsOf(context, request, base, runs, seal);

  const decision = await decide(context, request, candidate, seal, expectations).catch((error): Decision => {
    if (!(error instanceof SetupFailure) || error.isOutage) throw error;
    return {
      verdict: "fail",
      problems: ["Setup failed on the candidate's manifests. After changing dependencies, have OMS install them."],
      excerpt: tailOf(error.output),
    };
  });
  const more = decision.problems.length - MAX_PROBLEMS;
  return {
    commit: candidate.commit,
    tree: candidate.id,
    planDigest: planDigest(context.plan),
    checks: [],
    excerpt: "",
    sealedChanges: seal.changes,
    approval: null,
    flaky: [],
    redGreen: null,
    ...decision,
    problems: [
      ...decision.problems.slice(0, MAX_PROBLEMS).map((text) => oneLine(text, 1000)),
      ...(more > 0 ? [`There are ${more} more problems.`] : []),
    ],
    caveats: [...context.caveats].map((text) => oneLine(text, 1000)),
    notes: [...context.notes].map((text) => oneLine(text, 1000)),
  };
}

async function decide(
  context: Context,
  request: VerifyRequest,
  candidate: Tree,
  seal: Seal,
  expectations: Expectations,
): Promise<Decision> {
  if (context.plan.checks.length === 0)
    return { verdict: "fail", problems: ["The plan has no check, and nothing passes by default."] };
  const { base } = expectations;
  const problems = seal.broken.map(
    (path) =>
      `An existing test in ${path} was changed or removed, and that file is sealed. Restore it, or ask for it to be unsealed.`,
  );
  const approval = seal.configuration.length > 0 ? await approvalFor(seal.configuration, base, candidate) : null;
  let pending =
    approval && !request.approved.includes(approval.id) ? { ...approval, diff: context.redact(approval.diff) } : null;
  if (approval && !pending)
    context.notes.add(
      `The operator approved changes to ${[...new Set(seal.configuration.map(({ path }) => path))].join(", ")}.`,
    );
  if (pending && seal.configuration.some(({ install }) => install)) {
    return problems.length > 0
      ? { verdict: "fail", problems }
      : { verdict: "needs_approval", problems: [NEEDS_APPROVAL], approval: pending };
  }
  if (!approval && expectations.runs.length > 0) {
    const swapped = swappedTools(
      await dependenciesOf(context, base, base),
      await dependenciesOf(context, candidate, base),
      seal.words,
    );
    problems.push(
      ...swapped.map((program) => `The candidate's dependencies replace ${program}, which the checks run.`),
    );
  }

  // A changed check is tried before the operator is asked, so the question is only put when a yes would pass.
  let trials: Trial[] = [];
  if (pending && seal.configuration.every(({ path }) => seal.optional.includes(path))) {
    const sealed = seal.sealed.with(new Map(seal.optional.map((path) => [path, null])));
    trials = await bothRuns(context, expectations, seal, { sealed, candidate });
    if (trials.every(({ failures }) => failures.length === 0)) pending = null;
    else trials = [];
  }
  if (trials.length === 0) trials = await bothRuns(context, expectations, seal, { sealed: seal.sealed, candidate });
  for (const problem of problemsOf(trials, seal)) problems.push(problem);
  noteLimits(context, trials, expectations);

  const evidence = evidenceOf(context, trials);
  if (problems.length > 0) {
    if (pending)
      problems.push(
        `The candidate also changes how it is checked, in ${seal.configuration.map(({ path }) => path).join(", ")}.`,
      );
    const located = await locate(problems, trials, expectations, candidate, seal.broken);
    return { verdict: "fail", problems, ...evidence, ...located };
  }
  if (pending) return { verdict: "needs_approval", problems: [NEEDS_APPROVAL], approval: pending, ...evidence };
  const flaky = [...new Set(trials.flatMap((trial) => trial.flaky))];
  if (flaky.length > 0)
    return {
      verdict: "flaky",
      problems: flaky.map((id) => `"${id}" failed once and passed once.`),
      flaky,
      ...evidence,
    };
  const runs = { base: expectations.runs, candidate: trials.at(-1)?.runs ?? [] };
  const gained = request.gained ? await runGained(context, request.gained, base, candidate) : [];
  evidence.checks.push(...gained.map((run) => resultOf(context, "candidate", run, run.exit === 0)));
  const red = gained.filter(({ exit }) => exit !== 0);
  if (red.length > 0)
    return {
      verdict: "fail",
      problems: red.map(({ name }) => `The check ${name}, which is new in this change, failed.`),
      checks: evidence.checks,
      excerpt: excerptsOf(red.map((run) => ["candidate", run])),
    };
  const checks = [...context.plan.checks, ...(request.gained?.checks ?? [])];
  // One part may leave the tests red until the others come. The whole goal is asked about again.
  const isEarly = request.tolerateBaseFailures && runs.candidate.some(({ exit }) => exit !== 0);
  const uncovered = isEarly ? null : await uncoveredBy(checks, [...runs.candidate, ...gained], base, candidate);
  if (uncovered && !request.approved.includes(uncovered.id)) {
    const { id, paths } = uncovered;
    return { verdict: "uncovered", problems: uncovered.problems, uncovered: { id, paths }, ...evidence };
  }
  for (const problem of uncovered?.problems ?? []) context.caveat(`${problem} The operator accepted that.`);
  const accepted = uncovered && { uncovered: { id: uncovered.id, paths: uncovered.paths } };
  const proof = request.skipProof ? null : await prove(context, { base, candidate, seal, runs });
  return { verdict: "pass", problems, ...evidence, ...accepted, ...proof };
}

function problemsOf(trials: readonly Trial[], seal: Seal): string[] {
  const [sealed = [], candidate] = ["sealed", "candidate"].map((name) =>
    trials.find(({ label }) => label === name)?.failures.map(({ text }) => text),
  );
  const inSealed = new Set(sealed);
  const problems = [
    ...[...inSealed].map((text) => `In the sealed run, ${text}.`),
    ...[...new Set(candidate)]
      .filter((text) => !inSealed.has(text))
      .map((text) => `With the candidate's own tests, ${text}.`),
  ];
  if (sealed.length === 0 || candidate?.length !== 0 || seal.withheld.length === 0) return problems;
  return [
    `The checks pass only with the candidate's version of ${seal.withheld.slice(0, 10).join(", ")}, which the sealed run does not use unless it is unsealed.`,
    ...problems,
  ];
}

function evidenceOf(context: Context, trials: readonly Trial[]): Pick<Verification, "checks" | "excerpt"> {
  const all = trials.flatMap(({ label, runs, reruns, failures, flaky, pastGates }) =>
    [...runs, ...reruns, ...(pastGates ?? [])].map((run) => {
      const wasRetried = !reruns.includes(run) && reruns.some(({ name }) => name === run.name);
      const blamed = failures.some(({ check }) => check === run.name);
      return {
        label,
        run,
        ok: !blamed && !(wasRetried && run.exit !== 0 && !pastGates),
        shown: !reruns.includes(run) && (blamed || (wasRetried && flaky.length > 0)),
      };
    }),
  );
  const diffs = trials.flatMap(({ failures }) => failures.flatMap(({ excerpt }) => excerpt ?? []));
  const logs = excerptsOf(all.filter(({ shown }) => shown).map(({ label, run }) => [label, run]));
  return {
    checks: all.map(({ label, run, ok }) => resultOf(context, label, run, ok)),
    excerpt: [clip(printable(diffs.join("\n")), MAX_DIFF_CHARS), logs].filter(Boolean).join("\n"),
  };
}
