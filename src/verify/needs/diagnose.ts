// Tells a base that is broken from one that only lacks something which the sandbox keeps out.
import { needId, withSupplied } from "../../campaign/checks/needs.ts";
import type { Need } from "../../campaign/verification.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { SetupFailure } from "../dependencies/install.ts";
import { baseRuns, failuresOf, knownFailuresOf } from "../gather/baseline.ts";
import type { CheckRun } from "../gather/checks.ts";
import { cluesOf, complaintsIn } from "./clues.ts";
import { suspectConnections } from "./connections.ts";
import { suspectFiles } from "./files.ts";
import { suspectHome, suspectVariables } from "./machine.ts";
import type { Suspect } from "./suspect.ts";

/** Supplying one thing may show the next. */
const MAX_ROUNDS = 3;
/** Runs of the checks, beyond the baseline's own. */
const MAX_RUNS = 6;
const MAX_NEEDS = 10;
/** Stands in for a variable that may be a secret. A test that only wants it to be set is content. */
const PLACEHOLDER = "oms-placeholder";

interface Outcome {
  /** Tests that passed, and checks that passed with no tests to count. */
  passes: number;
  suspects: Suspect[];
}

/** `contextWith` gives the context of a run under another plan, with some variables added. */
export async function diagnose(
  context: Context,
  tree: Tree,
  contextWith: (plan: Context["plan"], env: Record<string, string>) => Context,
): Promise<Need[]> {
  let runs = 0;
  const outcomeWith = async (supplied: readonly Suspect[]): Promise<Outcome | null> => {
    if (supplied.length > 0 && ++runs > MAX_RUNS) return null;
    if (supplied.length > 0) context.progress(`base: trying with ${supplied.map(({ name }) => name).join(", ")}`);
    const plan = withSupplied(
      context.plan,
      supplied.filter(({ isSafe }) => isSafe).map((one) => needOf(one, false)),
    );
    const env = Object.fromEntries(supplied.filter(({ isSafe }) => !isSafe).map(({ name }) => [name, PLACEHOLDER]));
    const trial = contextWith(plan, env);
    const results = await baseRuns(trial, tree);
    return results instanceof SetupFailure ? null : outcomeOf(context, tree, results);
  };
  const isConfined = context.sandbox.note === null;
  const canTry = ({ isSafe, kind }: Suspect): boolean => isConfined && (isSafe || kind === "variable");

  const seen = new Set<string>();
  const confirmed: Suspect[] = [];
  const unproven: Suspect[] = [];
  let before = await outcomeWith([]);
  for (let round = 0; before && round < MAX_ROUNDS; round++) {
    const fresh = before.suspects.filter((suspect) => !seen.has(needId(suspect)));
    for (const suspect of fresh) seen.add(needId(suspect));
    // What cannot be tried as it really is must be named by the failure itself.
    unproven.push(...fresh.filter(({ isSafe, named }) => !(isConfined && isSafe) && named !== "nearby"));
    let tried = fresh.filter(canTry);
    const after: Outcome | null = tried.length > 0 ? await outcomeWith([...confirmed, ...tried]) : null;
    if (!after || !isBetter(after, before, tried)) break;
    // Each is taken away in turn, so that only what makes a difference is asked for.
    for (const suspect of tried) {
      const others = tried.filter((other) => other !== suspect);
      const without = others.length > 0 ? await outcomeWith([...confirmed, ...others]) : before;
      if (without ? !isBetter(after, without, [suspect]) : suspect.named === "nearby") tried = others;
    }
    confirmed.push(...tried);
    before = after;
  }
  // A failure that the confirmed things cured says nothing against the others.
  const standing = unproven.filter((one) => before?.suspects.some((left) => needId(left) === needId(one)));
  return [
    ...confirmed.map((suspect) => needOf(suspect, true)),
    ...standing.filter((one) => !confirmed.includes(one)).map((suspect) => needOf(suspect, false)),
  ].slice(0, MAX_NEEDS);
}

/** A test may lack something and also be red for the goal's reason. Then only the complaint goes away. */
function isBetter(after: Outcome, before: Outcome, supplied: readonly Suspect[]): boolean {
  const complains = ({ suspects }: Outcome, one: Suspect): boolean =>
    suspects.some((other) => needId(other) === needId(one) && other.named === "log");
  return after.passes > before.passes || supplied.some((one) => complains(before, one) && !complains(after, one));
}

/** Suspects are sought under the plan as it stands, so that a complaint which outlasts its supply is still seen. */
async function outcomeOf(context: Context, tree: Tree, runs: readonly CheckRun[]): Promise<Outcome> {
  const passesOf = ({ census, exit }: CheckRun): number =>
    census?.tests.length ? census.tests.filter(({ status }) => status === "passed").length : Number(exit === 0);
  const passes = runs.reduce((sum, run) => sum + passesOf(run), 0);
  const failing = runs.filter((run) => failuresOf(run, knownFailuresOf(context.plan, runs)).length > 0);
  if (failing.length === 0) return { passes, suspects: [] };
  const clues = await cluesOf(context, tree, failing);
  const texts = {
    log: complaintsIn(clues),
    test: clues.bodies.map(({ text }) => text).join("\n"),
    nearby: clues.sources.join("\n"),
  };
  const suspects = [
    ...(await suspectFiles(context, tree, texts)),
    ...suspectVariables(context, texts),
    ...suspectHome(context, texts),
    ...(context.sandbox.note === null ? await suspectConnections(context, clues) : []),
  ];
  return { passes, suspects };
}

function needOf({ kind, name, sensitive, setting }: Suspect, confirmed: boolean): Need {
  return { kind, name, confirmed, sensitive, setting };
}
