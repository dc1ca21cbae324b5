import type { Wish } from "../campaign/checks/wishes.ts";
import type { Baseline, Need, Verification, VerifyRequest } from "../campaign/verification.ts";
import { treeOf } from "../workspace/commit.ts";
import { Git } from "../workspace/git.ts";
import { Tree } from "../workspace/tree.ts";
import { Store } from "./cache/store.ts";
import { accessOf, type Context, createContext, type VerifierOptions } from "./context.ts";
import { provision } from "./dependencies/provision.ts";
import { askRegistry, type RegistryQuestion, type Update } from "./dependencies/upgrades.ts";
import { baseline } from "./gather/baseline.ts";
import { diagnose } from "./needs/diagnose.ts";
import { type CommandOptions, type CommandResult, formatTree, runCommand } from "./run-command.ts";
import { withTrustedSetup } from "./seal/trusted-setup.ts";
import { verify } from "./verify.ts";

export { provisionedEnv } from "./dependencies/provision.ts";

/**
 * Each method throws an `OmsError` for a fault of the sandbox or the machine, which is never the worker's failure.
 * Give `base` with a worker's commit: install scripts and registry settings are then the base's, so that none of the
 * worker's code has the network, and the install is shared with `verify`.
 */
export interface Verifier {
  /** What `base` asks for and the operator has not answered. Every other method throws `TrustNeeded` for it. */
  wishes(base: string): Promise<Wish[]>;
  baseline(commit: string): Promise<Baseline>;
  /** What the checks that fail on `commit` seem to lack only because they are isolated. It may run them a few more times. */
  diagnose(commit: string): Promise<Need[]>;
  verify(request: VerifyRequest): Promise<Verification>;
  /** Gives a worktree the dependencies of `commit`, its submodules and the `copy` files. Returns the paths never to commit. */
  provision(commit: string, worktree: string, base?: string, update?: Update): Promise<string[]>;
  /** What the package managers say is outdated, or vulnerable, among the dependencies of `commit`. */
  askRegistry(commit: string, base: string, question: RegistryQuestion): Promise<string>;
  /** Runs one shell command on a clean checkout of `commit`, as a check would run. */
  run(commit: string, command: string, base?: string, options?: CommandOptions): Promise<CommandResult>;
  /** The tree of `commit` after the plan's `format`; its own tree when there is none, or it fails. */
  format(commit: string, base?: string): Promise<string>;
}

export function createVerifier(options: VerifierOptions): Verifier {
  const git = new Git(options.gitDir, options.objects);
  const call = <Result>(base: string, work: (context: Context, base: Tree) => Promise<Result>): Promise<Result> => {
    const inStore = async (store: Store): Promise<Result> => {
      const tree = await Tree.read(git, base);
      return work(await createContext(options, options.fresh ? store.temporary : store, tree), tree);
    };
    return options.store ? inStore(options.store) : Store.during(options.folder, inStore);
  };
  const onTrees = <Result>(
    commit: string,
    base: string | undefined,
    work: (context: Context, tree: Tree, base: Tree | null) => Promise<Result>,
  ): Promise<Result> =>
    call(base ?? commit, async (context, trusted) =>
      base ? work({ ...context, base }, await Tree.read(git, commit, trusted), trusted) : work(context, trusted, null),
    );
  const withoutVerdict: typeof onTrees = (commit, base, work) =>
    onTrees(commit, base, (context, ...trees) => work({ ...context, givesNoVerdict: true }, ...trees));
  return {
    wishes: async (base) => (await accessOf(options, await Tree.read(git, base))).unanswered,
    baseline: (commit) => onTrees(commit, undefined, baseline),
    diagnose: (commit) => onTrees(commit, undefined, diagnose),
    verify: (request) =>
      call(request.base, (context, base) => verify({ ...context, base: request.base }, base, request)),
    provision: (commit, worktree, base, update) =>
      withoutVerdict(commit, base, async (context, tree, trusted) =>
        provision(context, await withTrustedSetup(context, trusted, tree), trusted, worktree, update),
      ),
    askRegistry: (commit, base, question) =>
      onTrees(commit, base, async (context, tree, trusted) =>
        askRegistry(context, await withTrustedSetup(context, trusted, tree), question),
      ),
    run: (commit, command, base, limits) =>
      withoutVerdict(commit, base, (context, tree, trusted) => runCommand(context, tree, trusted, command, limits)),
    format(commit, base) {
      const { format } = options.plan;
      if (format === null) return treeOf(git, commit);
      return withoutVerdict(commit, base, (context, tree, trusted) => formatTree(context, tree, trusted, format));
    },
  };
}

/** The baseline, with what its failing checks may be missing in the sandbox. */
export async function diagnosedBaseline(verifier: Verifier, base: string): Promise<Baseline> {
  const taken = await verifier.baseline(base);
  return taken.cannotStart || taken.failures.length === 0 ? taken : { ...taken, needs: await verifier.diagnose(base) };
}
