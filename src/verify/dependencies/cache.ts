import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { isDependencyOutput, isIncidentalOutput, isManifest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { sha256 } from "../../platform/digest.ts";
import { ancestors } from "../../platform/files.ts";
import { statsOf, walk } from "../../platform/folders.ts";
import type { Tree } from "../../workspace/tree.ts";
import { setupSurroundings } from "../cache/machine.ts";
import type { Context } from "../context.ts";
import { setupReachOf } from "../seal/commands.ts";
import { type Dependencies, REBUILD_TIMEOUT_SECONDS, Workbench } from "../workbench.ts";
import { hasSameInputs, type Inputs, inputsRead, offlineRebuild } from "./generated.ts";
import { Installation, parseSetup, type Setup } from "./install.ts";
import { isPrecompiled, precompileCommands } from "./precompile.ts";
import { prefetchCommands } from "./prefetch.ts";
import { inFolder } from "./steps.ts";

interface Contents {
  paths: string[];
  compiled: string[];
  /** What `setup` did with the project's own code: nothing, built it in the checkout, or mixed it with the rest. */
  own: "untouched" | "built" | "mixed";
  /** The project's files that `setup` read. */
  inputs: Inputs;
  /** Why set-up could not download for the checks. */
  unfetched: string[];
  /** The command that does the project's own part again, offline. Null when there is none that works. */
  rebuild: string | null;
}

/** Raise this when `Contents` changes. */
const CACHE_FORMAT = 4;
const NONE: Dependencies = { folder: null, paths: [], rebuild: "" };

/**
 * The dependencies of `tree`, installed once for each set of manifests. The install sees those manifests among the
 * files of `trusted`, so no code of a worker's runs in it. With no trusted tree the result serves this tree alone.
 */
export async function dependenciesOf(context: Context, tree: Tree, trusted: Tree | null): Promise<Dependencies> {
  const given = parseSetup(context.plan.setup ?? "");
  const manifests = await manifestsOf(tree, given.command);
  const hasNothingToInstall =
    given.standard &&
    !given.installs.some(({ installer, folder }) => installer.needed?.(within(manifests, folder)) ?? true);
  const compilers = context.fresh ? [] : precompileCommands(context.plan, manifests);
  if (hasNothingToInstall && compilers.length === 0) return NONE;
  const setup = hasNothingToInstall ? parseSetup("") : given;

  const keyOf = (paths: Iterable<string>, scope: string): string =>
    sha256(
      JSON.stringify([
        CACHE_FORMAT,
        scope,
        setup.command,
        ...prefetchCommands(context.plan, manifests),
        ...compilers,
        context.plan.env,
        setupSurroundings(context),
        [...paths].sort().map((path) => [path, tree.files.get(path)?.id]),
      ]),
    );
  const obtain = async (key: string, source: Tree, whole: boolean): Promise<string> =>
    context.store.find("dependencies", key) ??
    context.store.publish("dependencies", key, await install(context, source, setup, manifests, whole));

  const sharedEntry = async (): Promise<string | null> => {
    const key = keyOf(manifests.keys(), "shared");
    return trusted
      ? obtain(key, await withManifests(trusted, tree, setup.command), false)
      : context.store.find("dependencies", key);
  };

  const buildsProject = collect(({ install }) => install?.buildsProject).some((build) => build.test(setup.command));
  const shared = buildsProject ? null : await sharedEntry();
  if (shared) {
    const { paths, compiled, own, inputs, rebuild, unfetched } = contentsOf(shared);
    if (rebuild !== null || (own === "untouched" && hasSameInputs(tree, inputs)))
      return { id: shared, folder: shared, paths, compiled, rebuild: rebuild ?? "", unfetched };
  }
  if (hasNothingToInstall) return NONE;
  context.notes.add("Setup builds or reads the project's own code, so it ran on this very tree, with the network.");
  const folder = await obtain(keyOf(tree.paths, trusted ? "whole" : "untrusted"), tree, true);
  const { paths, unfetched } = contentsOf(folder);
  return { id: folder, folder, paths, rebuild: "", holdsProject: true, unfetched };
}

/** The files that decide what `setup` installs. */
export async function manifestsOf(tree: Tree, setup: string): Promise<Texts> {
  return tree.texts([...tree.paths.filter(isManifest), ...(await setupReachOf(tree, setup)).files]);
}

async function withManifests(trusted: Tree, tree: Tree, setup: string): Promise<Tree> {
  const wanted = await manifestsOf(tree, setup);
  const folders = new Set(trusted.paths.flatMap(ancestors));
  const fresh = new Map([...wanted].filter(([path]) => path.includes("/") && !folders.has(dirname(path))));
  const installs = collect(({ install }) => install);
  const taken = (path: string): boolean =>
    wanted.has(path) ||
    isManifest(path) ||
    (!trusted.files.has(path) && installs.some(({ needsNewFile }) => needsNewFile?.(path, wanted, fresh)));
  return trusted.with(
    new Map(
      trusted
        .differences(tree)
        .filter(taken)
        .map((path) => [path, tree.files.get(path) ?? null]),
    ),
  );
}

function contentsOf(entry: string): Contents {
  return JSON.parse(readFileSync(join(entry, "contents.json"), "utf8"));
}

/** Returns a draft of the cache entry. With `whole` it keeps all that `setup` made, else third-party folders only. */
async function install(context: Context, tree: Tree, setup: Setup, manifests: Texts, whole: boolean): Promise<string> {
  const scripts = setup.installs.flatMap(
    ({ installer, folder, words }) =>
      installer.rebuild?.(within(manifests, folder), words).map((script) => inFolder(folder, script)) ?? [],
  );
  const runsOwnCode = !whole && (scripts.length > 0 || !setup.standard);
  const draft = context.store.newFolder();
  const result = await Workbench.during(context, tree, null, async (bench) => {
    const { work, home } = bench.places;
    const installation = new Installation(context, bench, manifests);
    if (setup.command) {
      context.progress(`setup: ${setup.command}`);
      await installation.install(setup);
    }
    const inputs = runsOwnCode ? inputsRead(bench) : {};
    await installation.finish(setup);

    const folders = new Set(tree.paths.flatMap(ancestors));
    const rewritten = (path: string): boolean => {
      const stats = statsOf(join(work, path));
      return !isManifest(path) && Boolean(stats?.isFile() && stats.mtimeMs > bench.checkedOutMs);
    };
    const madeSoFar = (): string[] =>
      walk(work, (path) => folders.has(path)).filter(
        (path) => !isIncidentalOutput(path) && !path.includes("\ufffd") && (!tree.files.has(path) || rewritten(path)),
      );
    const bySetup = madeSoFar();
    const fetches = prefetchCommands(context.plan, manifests);
    const unfetched = await installation.prefetch(fetches);
    // What a prefetch builds on its way is thrown away.
    const made =
      fetches.length > 0 ? madeSoFar().filter((path) => bySetup.includes(path) || isDependencyOutput(path)) : bySetup;
    const paths = whole ? made : made.filter((path) => isDependencyOutput(path) && !tree.files.has(path));
    const given = { folders: paths.map((path) => join(work, path)), command: setup.command, manifests };
    const mixed = collect(({ install }) => install?.holdsProject?.(given)).includes(true);
    const own: Contents["own"] = mixed ? "mixed" : made.length > paths.length ? "built" : "untouched";
    // A failure is left for the check to report.
    const compilers = whole || context.fresh ? [] : precompileCommands(context.plan, manifests);
    if (compilers.length > 0) context.progress("setup: compiling the dependencies");
    for (const command of compilers) await bench.run(command, { timeoutSeconds: REBUILD_TIMEOUT_SECONDS });
    const compiled =
      compilers.length > 0 ? madeSoFar().filter((path) => isPrecompiled(path) && !made.includes(path)) : [];
    for (const path of [...paths, ...compiled]) {
      for (const relocate of collect(({ install }) => install?.relocate)) relocate(work, path, bench.inside.work);
      mkdirSync(dirname(join(draft, "work", path)), { recursive: true });
      renameSync(join(work, path), join(draft, "work", path));
    }
    renameSync(home, join(draft, "home"));
    return { paths, compiled, own, inputs, unfetched };
  });
  const hasWork = result.own === "built" || (result.own === "untouched" && Object.keys(result.inputs).length > 0);
  const rebuild =
    runsOwnCode && setup.standard && hasWork
      ? await offlineRebuild(
          context,
          tree,
          { folder: draft, paths: result.paths, rebuild: "" },
          scripts.join(" && "),
          result.own === "built",
        )
      : null;
  writeFileSync(join(draft, "contents.json"), JSON.stringify({ ...result, rebuild } satisfies Contents));
  return draft;
}
