// One run of set-up: what it made, and what it used of the checkout.
import { mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { isCode, isDependencyOutput, isIncidentalOutput, isManifest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { statsOf, walk } from "../../platform/folders.ts";
import type { Tree } from "../../workspace/tree.ts";
import { watchMachine } from "../cache/spoiled.ts";
import type { Context } from "../context.ts";
import { REBUILD_TIMEOUT_SECONDS, Workbench } from "../workbench.ts";
import { offlineRebuild } from "./generated.ts";
import { type Inputs, inputsOf, likelyReads } from "./inputs.ts";
import { type Borrowed, Installation, type Setup, SetupFailure } from "./install.ts";
import { isPrecompiled } from "./precompile.ts";
import { foldersOf, type Reads, ReadWatcher } from "./reads.ts";
import { inFolder } from "./steps.ts";

export interface Recipe {
  setup: Setup;
  manifests: Texts;
  /** Commands that download for the checks. */
  fetches: string[];
  /** Commands that compile third-party code. */
  compilers: string[];
  borrowed?: Borrowed;
}

export interface Installed {
  paths: string[];
  compiled: string[];
  /** The command that does the project's own part again in each checkout, offline. */
  rebuild: string;
  holdsProject: boolean;
  /** Why set-up could not download for the checks. */
  unfetched: string[];
  /** Whether the packages came from the operator's cache. */
  isOffline?: boolean;
}

export interface Usage {
  inputs: Inputs;
  /** What Git was asked about. A package manager asks for a version number, and a script may ask for any file. */
  git: "base" | "tree" | null;
}

export type SetupResult = Usage &
  ((Installed & { draft: string; isSpoiled: boolean }) | { failure: SetupFailure; ranScripts: boolean });

interface Made extends Omit<Installed, "rebuild"> {
  /** What set-up did with the project's own code: nothing, built it in the checkout, or copied it among the rest. */
  own: "untouched" | "built" | "copied";
  reads: Reads;
}

/** The commands by which set-up runs the project's own code. */
export function ownScriptsOf({ setup, manifests }: Recipe): string[] {
  return setup.installs.flatMap(
    ({ installer, folder, words }) =>
      installer.rebuild?.(within(manifests, folder), words).map((script) => inFolder(folder, script)) ?? [],
  );
}

/** `pinned` are files that count as inputs, whether or not set-up reads them. Only an outage is thrown. */
export async function runSetup(
  context: Context,
  tree: Tree,
  recipe: Recipe,
  pinned: readonly string[],
): Promise<SetupResult> {
  const { setup, manifests } = recipe;
  const scripts = ownScriptsOf(recipe);
  const draft = context.store.newFolder();
  const machine = watchMachine(context);
  let isBlind = false;
  const made = await Workbench.during(machine.context, tree, null, async (bench) => {
    const watcher = new ReadWatcher(bench);
    isBlind = watcher.isBlind;
    return make(machine.context, bench, watcher, recipe, draft).catch((failure) => {
      if (!(failure instanceof SetupFailure) || failure.isOutage) throw failure;
      return { failure, reads: watcher.reads() };
    });
  });
  const usageOf = async (seen: Reads, ranScripts: boolean, needsEveryName: boolean): Promise<Usage> => {
    const reads = isBlind && !ranScripts ? await likelyReads(tree, manifests) : seen;
    const inputs = await inputsOf({ tree, command: setup.command, manifests, reads, ranScripts, needsEveryName });
    inputs.files = [...new Set([...inputs.files, ...pinned])];
    return { inputs, git: reads.git ? (ranScripts ? "tree" : "base") : null };
  };
  const hasScripts = scripts.length > 0 || !setup.standard;
  if ("failure" in made)
    return { failure: made.failure, ranScripts: hasScripts, ...(await usageOf(made.reads, hasScripts, true)) };

  const { own, reads, ...installed } = made;
  const thirdParty = installed.paths.filter((path) => isDependencyOutput(path) && !tree.files.has(path));
  const usesProject = own === "built" || reads.git || reads.files.some((path) => !manifests.has(path));
  const again =
    setup.standard && scripts.length > 0 && own !== "copied" && usesProject
      ? await offlineRebuild(
          context,
          tree,
          { folder: draft, paths: thirdParty, rebuild: "" },
          scripts.join(" && "),
          own === "built",
        )
      : null;
  const usage = again
    ? await usageOf(withoutRepeated(reads, again.reads), false, false)
    : await usageOf(reads, hasScripts || own !== "untouched", false);
  if (own === "copied") usage.inputs.folders = reads.folders;
  // A tree must not have a file where set-up built one. Its own copy of a dependency folder is covered up.
  const built = again ? [] : installed.paths.filter((path) => !thirdParty.includes(path));
  usage.inputs.paths = [...usage.inputs.paths.filter((path) => !thirdParty.includes(path)), ...built];
  const rebuilt = again && { paths: thirdParty, rebuild: again.command, holdsProject: false };
  return { ...installed, rebuild: "", ...rebuilt, ...usage, draft, isSpoiled: machine.wasSpoiled() };
}

/** Runs the recipe, and moves what it made into `draft`. */
async function make(
  context: Context,
  bench: Workbench,
  watcher: ReadWatcher,
  { setup, manifests, fetches, compilers, borrowed }: Recipe,
  draft: string,
): Promise<Made> {
  const { tree, places } = bench;
  const folders = new Set(foldersOf(tree));
  const isRewritten = (path: string): boolean => {
    const stats = statsOf(join(places.work, path));
    return !isManifest(path) && Boolean(stats?.isFile() && stats.mtimeMs > bench.checkedOutMs);
  };
  const madeSoFar = (): string[] =>
    walk(places.work, (path) => folders.has(path)).filter(
      (path) => !isIncidentalOutput(path) && !path.includes("\ufffd") && (!tree.files.has(path) || isRewritten(path)),
    );

  const installation = new Installation(context, bench, manifests, borrowed);
  if (setup.command) context.progress(`setup: ${setup.command}`);
  if (setup.command) await installation.install(setup, () => watcher.start());
  else watcher.start();
  const byCommand = watcher.reads();
  await installation.finish(setup);
  let reads = watcher.reads();
  const bySetup = madeSoFar();
  // A prefetch may build the project on its way. That is thrown away, so what it read does not count.
  const unfetched = await installation.prefetch(fetches);
  const paths =
    fetches.length > 0 ? madeSoFar().filter((path) => bySetup.includes(path) || isDependencyOutput(path)) : bySetup;
  const given = { folders: paths.map((path) => join(places.work, path)), command: setup.command, manifests };
  const isCopied = collect(({ install }) => install?.holdsProject?.(given)).includes(true);
  const isBuilt = paths.some((path) => !isDependencyOutput(path) || tree.files.has(path));
  const own = isCopied ? "copied" : isBuilt ? "built" : "untouched";
  if (isCopied && fetches.length > 0) reads = watcher.reads();
  // An editable install lists the project's packages, and then finds their files in whichever checkout it serves.
  if (own === "untouched") reads.folders = byCommand.folders;
  const readsCode = !watcher.isBlind && byCommand.files.some((path) => isCode(path) && !manifests.has(path));
  const holdsProject = own !== "untouched" || readsCode;

  let compiled: string[] = [];
  if (compilers.length > 0 && !holdsProject) {
    context.progress("setup: compiling the dependencies");
    watcher.start();
    // A failure is left for the check to report.
    for (const command of compilers) await bench.run(command, { timeoutSeconds: REBUILD_TIMEOUT_SECONDS });
    compiled = madeSoFar().filter((path) => isPrecompiled(path) && !paths.includes(path));
    // A dependency's build script may read a file of the project, and not tell the build tool so.
    if (compiled.length > 0) reads.files.push(...watcher.reads().files.filter((path) => !isRewritten(path)));
  }
  for (const path of [...paths, ...compiled]) {
    for (const relocate of collect(({ install }) => install?.relocate)) relocate(places.work, path, bench.inside.work);
    mkdirSync(dirname(join(draft, "work", path)), { recursive: true });
    renameSync(join(places.work, path), join(draft, "work", path));
  }
  renameSync(places.home, join(draft, "home"));
  return { paths, compiled, holdsProject, unfetched, own, reads };
}

/** Leaves out what the project's scripts read again in every checkout. An archive may also be a package, so it stays. */
function withoutRepeated(reads: Reads, repeated: Reads): Reads {
  const [files, folders] = [new Set(repeated.files), new Set(repeated.folders)];
  const isArchive = (path: string): boolean => /\.(t?gz|tar|zip|whl|nupkg|phar|bz2|xz)$/i.test(path);
  return {
    files: reads.files.filter((path) => !files.has(path) || isArchive(path)),
    folders: reads.folders.filter((path) => !folders.has(path)),
    git: reads.git && !repeated.git,
  };
}
