import type { Check, VerifyRequest } from "../../campaign/verification.ts";
import { titlesOf } from "../../ecosystems/census.ts";
import type { Tree } from "../../workspace/tree.ts";
import { reusedOrRun } from "../cache/results.ts";
import { withoutRemovedTests } from "../census/removed.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import type { Failure } from "../findings/failure.ts";
import { type Allowances, judge } from "../findings/judge.ts";
import type { Seal } from "../seal/seal.ts";
import { knownFailuresOf } from "./baseline.ts";
import { canaryFailures } from "./canary.ts";
import { type CheckRun, runChecks } from "./checks.ts";
import { editFailures, newEdits } from "./edits.ts";

/** All that a run is judged against. */
export interface Expectations {
  base: Tree;
  runs: readonly CheckRun[];
  /** The base's runs, less the unnamed tests that the candidate was free to remove. */
  required: readonly CheckRun[];
  allowances: Allowances;
  knownFlakes: readonly string[];
}

/** The checks on one tree, judged. */
export interface Trial {
  label: "sealed" | "candidate";
  runs: CheckRun[];
  /** The second run of the checks that had regressed. */
  reruns: CheckRun[];
  failures: Failure[];
  flaky: string[];
  /** The sealed checks once more, with the new tests that a gate needs. */
  pastGates?: CheckRun[];
}

export async function expectationsOf(
  context: Context,
  request: VerifyRequest,
  base: Tree,
  runs: readonly CheckRun[],
  seal: Seal,
): Promise<Expectations> {
  const unsealed = [...(await base.texts(base.paths.filter(seal.isUnsealed)))].map(
    ([path, text]) => `${path}\n${text}`,
  );
  const texts = await base.texts(new Set(runs.flatMap(({ census }) => census?.tests.map(({ file }) => file) ?? [])));
  const allowances: Allowances = {
    waived: new Set([...request.waived, ...knownFailuresOf(context.plan, runs)]),
    tolerant: request.tolerateBaseFailures,
    isUnsealed(test) {
      if (seal.isUnsealed(test.file) && !test.definition) return true;
      // A report may name no file, or not the one that defines the test. Then the test is looked for by its name.
      const isLocated = texts.has(test.file) && !test.definition && !allowances.isComputed(test);
      const isMentioned = (text: string): boolean =>
        titlesOf(test).some((title) => title.length > 2 && text.includes(title));
      return !isLocated && unsealed.some(isMentioned);
    },
    isComputed({ file, name, definition }) {
      if (definition) return false;
      const text = texts.get(file);
      if (text === undefined) return file === "" || /[>\d]/.test(name);
      return name.split(" > ").some((part) => !text.includes(part));
    },
    note: (text) => context.notes.add(text),
    caveat: context.caveat,
  };
  const required = await withoutRemovedTests(runs, base, seal, allowances.note);
  return { base, runs, required, allowances, knownFlakes: request.knownFlakes };
}

export interface TrialOptions {
  /** The tests that must run: the base's, or those of a sealed run that has already matched them. */
  reference?: readonly CheckRun[];
  /** Those of the plan's checks that need to run. */
  checks?: readonly Check[];
}

export async function runTrial(
  context: Context,
  expectations: Expectations,
  label: Trial["label"],
  tree: Tree,
  { reference = expectations.required, checks = context.plan.checks }: TrialOptions = {},
): Promise<Trial> {
  const dependencies = await dependenciesOf(context, tree, expectations.base);
  const failuresIn = (run: CheckRun): Failure[] => {
    const [base, expected] = [expectations.runs, reference].map((runs) => runs.find(({ name }) => name === run.name));
    const neverRan: CheckRun = { ...run, exit: 1, ended: null, log: "", census: null };
    return judge(run, base ?? neverRan, expected?.census?.tests ?? [], expectations.allowances);
  };
  const allFailuresIn = (runs: readonly CheckRun[]): Failure[] => [
    ...runs.flatMap(failuresIn),
    ...rewrites(runs, tree, expectations),
    ...(label === "sealed" ? canaryFailures(runs, expectations.runs) : []),
    // A generator or a fixer may rightly change a tree that is not the candidate's, such as one that lacks its new tests.
    ...(tree.edited ? [] : unusualEdits(context, runs, tree, expectations)),
  ];
  const runs = await reusedOrRun(context, label, tree, dependencies, checks, (all) => allFailuresIn(all).length === 0);
  const failures = allFailuresIn(runs);
  const regressions = failures.filter(({ regression }) => regression);
  const unexplained = (seen: readonly Failure[]): string[] => {
    const unsteady = [...new Set(seen.map(({ id }) => id))];
    for (const id of unsteady.filter((flake) => expectations.knownFlakes.includes(flake)))
      context.caveat(`The known flake "${id}" failed once and passed once.`);
    return unsteady.filter((id) => !expectations.knownFlakes.includes(id));
  };
  // With any other failure the verdict is certain.
  if (regressions.length === 0 || regressions.length < failures.length)
    return { label, runs, reruns: [], failures, flaky: [] };

  const upToLast = (list: readonly Check[]): Check[] =>
    list.slice(0, list.findIndex(({ name }) => name === regressions.at(-1)?.check) + 1);
  const again = await runChecks(context, `${label}, again`, tree, dependencies, upToLast(context.plan.checks));
  const reruns = again.filter(({ name }) => regressions.some(({ check }) => check === name));
  const second = reruns.flatMap(failuresIn);
  const isIn = (list: readonly Failure[], { id }: Failure): boolean => list.some((other) => other.id === id);
  const certain = second.filter((failure) => !failure.regression || isIn(failures, failure));
  if (certain.length > 0) return { label, runs, reruns, failures: certain, flaky: [] };
  // A test that a failure kept from running the second time has not passed.
  const passedAgain = ({ kind, id, check }: Failure): boolean =>
    second.length === 0 ||
    kind !== "test" ||
    reruns.some(({ census }) =>
      census?.tests.some(({ name, status }) => status === "passed" && id === `${check}: ${name}`),
    );
  if (!failures.every(passedAgain)) return { label, runs, reruns, failures, flaky: [] };
  return { label, runs, reruns, failures: [], flaky: unexplained([...failures, ...second]) };
}

function unusualEdits(context: Context, runs: readonly CheckRun[], tree: Tree, expectations: Expectations): Failure[] {
  const edits = runs.flatMap((run) => run.edits);
  const usual = expectations.runs.flatMap((run) => run.edits);
  const unusual = newEdits(edits, tree, usual, expectations.base);
  const refused = unusual.filter(({ step, path }) => !expectations.allowances.waived.has(`${step.check}: ${path}`));
  const pathsOf = (list: typeof edits): string => [...new Set(list.map(({ path }) => path))].join(", ");
  const [asOnBase, waived] = [
    edits.filter((edit) => !unusual.includes(edit)),
    unusual.filter((edit) => !refused.includes(edit)),
  ];
  if (asOnBase.length > 0)
    context.notes.add(`The checks change these files as they do on the base: ${pathsOf(asOnBase)}`);
  if (waived.length > 0) context.caveat(`The checks changed these files, which is waived: ${pathsOf(waived)}`);
  return editFailures(refused);
}

/** Source or a build step that edits the tests on disk would defeat the seal. Some suites do it on the base too. */
function rewrites(runs: readonly CheckRun[], tree: Tree, { base, runs: baseRuns }: Expectations): Failure[] {
  const usual = new Set(baseRuns.at(-1)?.rewritten);
  const isSealed = (path: string): boolean => !usual.has(path) && base.files.get(path)?.id === tree.files.get(path)?.id;
  const run = runs.find(({ rewritten }) => rewritten.some(isSealed));
  if (!run) return [];
  return [
    {
      check: run.name,
      id: run.name,
      kind: "census",
      text: `the check ${run.name} wrote to the sealed file ${run.rewritten.find(isSealed)}`,
      regression: false,
    },
  ];
}
