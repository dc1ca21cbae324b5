import type { Baseline } from "../../campaign/verification.ts";
import { collect } from "../../ecosystems/registry.ts";
import { isListening } from "../../sandbox/forward.ts";
import type { Tree } from "../../workspace/tree.ts";
import { refusedIn } from "../access/outside.ts";
import { brokenToolchain, missingVersion, otherVersions } from "../access/toolchain-probe.ts";
import { findBaseline } from "../cache/baselines.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { SetupFailure } from "../dependencies/install.ts";
import { planDigest } from "../plan.ts";
import { type CheckRun, checkResultOf } from "./checks.ts";
import { failuresOf, knownFailuresOf } from "./failures.ts";
import { firstRun } from "./first-run.ts";
import { excerptsOf, tailOf } from "./logs.ts";

/** A missing file of the project's own may be what the goal creates, so a program named by a path is not here. */
const MISSING_PROGRAM = /(^|: )[\w.+-]+: (command )?not found$|^make.*: [\w.+-]+: No such file or directory$/m;

export async function baseline(context: Context, tree: Tree): Promise<Baseline> {
  const taken = await takeBaseline(context, tree);
  const lines = taken.cannotStart || taken.failures.length > 0 ? await otherVersions(context, tree) : [];
  if (lines.length === 0) return taken;
  return {
    ...taken,
    otherVersions: lines,
    excerpt: [...lines, taken.excerpt].join("\n"),
    cannotStart: taken.cannotStart && [...lines, taken.cannotStart].join("\n"),
  };
}

async function takeBaseline(context: Context, tree: Tree): Promise<Baseline> {
  const nothingRan = { commit: tree.commit, checks: [], failures: [], excerpt: "" };
  const obstacle = await obstacleTo(context);
  if (obstacle) return { ...nothingRan, cannotStart: obstacle };
  const runs = await baseRuns(context, tree);
  if (runs instanceof SetupFailure)
    return {
      ...nothingRan,
      excerpt: tailOf(runs.output),
      cannotStart:
        refusedIn(context.outside, runs.output) ??
        (await brokenToolchain(context, tree, context.plan.setup ?? "")) ??
        runs.message,
    };
  const known = knownFailuresOf(context.plan, runs);
  const failing = runs.filter((run) => failuresOf(run, known).length > 0);
  const broken = await toolchainFault(context, tree, failing);
  const stuck = failing.find(cannotStart);
  // Offline, a check can only complain of the network. The cause is in the download that failed before it.
  const unfetched = stuck ? ((await dependenciesOf(context, tree, tree)).unfetched ?? []) : [];
  return {
    commit: tree.commit,
    checks: runs.map((run) => checkResultOf(context, "base", run, !failing.includes(run))),
    failures: [...new Set(failing.flatMap((run) => failuresOf(run, known)))],
    excerpt: excerptsOf(failing.map((run) => ["base", run])),
    cannotStart: stuck
      ? `The check ${stuck.name} cannot start:\n${unfetched.join("\n") || tailOf(stuck.log)}\nInstall what it needs, or correct "setup" or "checks" in .oms.json.`
      : (broken ?? refusedIn(context.outside, failing.map(({ log }) => log).join("\n"))),
  };
}

/** What the operator must put right before any check can mean something. */
export async function obstacleTo({ plan, copies, supplies, tools }: Context): Promise<string | null> {
  if (supplies.obstacle) return supplies.obstacle;
  const wrongTools = tools.problem ?? missingVersion(tools, plan);
  if (wrongTools) return wrongTools;
  const [missing] = copies.missing;
  if (missing)
    return `${missing} is named by "copy" in .oms.json or by .worktreeinclude, but the checkout has no such file. Create it, or remove the name.`;
  for (const port of supplies.ports) {
    if (!(await isListening(port)))
      return `Nothing listens on port ${port}, which "forward_ports" in .oms.json names. Start that service.`;
  }
  return null;
}

/** The checks' results on a base. Only a green baseline is stored, so a failure here was seen in this very call. */
export function baseRuns(context: Context, tree: Tree): Promise<CheckRun[] | SetupFailure> {
  return runBase(context, tree, true);
}

/** As `baseRuns`, but never stored results. A change is blamed only against these, since the base may have gone red too. */
export function confirmBaseRuns(context: Context, tree: Tree): Promise<CheckRun[] | SetupFailure> {
  return runBase(context, tree, false);
}

async function runBase(context: Context, tree: Tree, mayReuse: boolean): Promise<CheckRun[] | SetupFailure> {
  try {
    const installed = await dependenciesOf(context, tree, tree);
    const run = (): Promise<CheckRun[]> => firstRun(context, "base", tree, installed);
    if (!mayReuse) return await run();
    // The lookup is made once, or a baseline that this call has just run would come back marked as reused.
    const key = ["baseline", tree.commit, planDigest(context.plan), installed.id];
    return (await context.store.once(key, () => findBaseline(context, tree, installed))) ?? (await run());
  } catch (error) {
    if (error instanceof SetupFailure) return error;
    throw error;
  }
}

function cannotStart({ exit, census, log }: CheckRun): boolean {
  if (exit === 0 || exit === null || census?.tests.length) return false;
  const ending = tailOf(log);
  return (
    collect(({ toolchain }) => toolchain?.missingRunner).some((missing) => missing.test(ending)) ||
    (MISSING_PROGRAM.test(ending) && (exit === 127 || /Error 127|code 127|ENOENT|ELIFECYCLE/.test(ending)))
  );
}

/** Only a check that failed before it reported any test can have been stopped by its toolchain. */
function toolchainFault(context: Context, tree: Tree, runs: readonly CheckRun[]): Promise<string | null> {
  const failed = runs.filter(({ exit, ended, census }) => exit !== 0 && !ended && !census?.tests.length);
  const checks = context.plan.checks.filter((check) => failed.some(({ name }) => name === check.name));
  return brokenToolchain(context, tree, checks.map(({ run }) => run).join("\n"));
}
