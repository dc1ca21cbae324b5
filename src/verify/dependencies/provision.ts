import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Texts } from "../../ecosystems/manifest.ts";
import { isDependencyOutput, isLockfile, isManifest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { OmsError } from "../../platform/errors.ts";
import { entriesOf, isDirectPath, readPlainFile, statsOf, walk } from "../../platform/folders.ts";
import { shellWord } from "../../platform/text.ts";
import { createPlaces } from "../../sandbox/sandbox.ts";
import { INSTALLERS } from "../../shell/programs.ts";
import { checkOut, submodulesOf } from "../../workspace/checkout.ts";
import { composedEntry, type Tree, type TreeEntry } from "../../workspace/tree.ts";
import { refreshCopy } from "../access/outside-copy.ts";
import type { Context } from "../context.ts";
import { Workbench } from "../workbench.ts";
import { dependenciesOf, manifestsOf } from "./cache.ts";
import { Installation, SetupFailure } from "./install.ts";
import { relockCommand, stepsOf } from "./steps.ts";
import { type Update, updateCommands } from "./upgrades.ts";
import { projectVariables } from "./variables.ts";

/** Holds what package managers keep under HOME. */
const HOME_COPY = ".oms-home";
const COPY_TIMEOUT_SECONDS = 1800;

/** The variables under which a worker's tools find what `provision` put in its worktree. */
export function provisionedEnv(worktree: string, path: string, setup: string | null = null): Record<string, string> {
  const home = join(worktree, HOME_COPY);
  const variables = projectVariables(path, setup, ".", (folder) =>
    collect(({ toolchain }) => toolchain?.workerEnv?.({ work: join(worktree, folder), home })),
  );
  // Many tools, such as Playwright, find what set-up fetched through HOME alone.
  return statsOf(home)?.isDirectory() ? { HOME: home, ...variables } : variables;
}

export async function provision(
  context: Context,
  asked: Tree,
  trusted: Tree | null,
  worktree: string,
  update?: Update,
): Promise<string[]> {
  const changed = trusted?.differences(asked).some(isManifest) ?? false;
  let tree = changed ? await relocked(context, asked) : asked;
  if (update) tree = await updated(context, tree, update);
  const dependencies = await dependenciesOf(context, tree, trusted).catch(async (error) => {
    if (changed || update || !(error instanceof SetupFailure)) throw error;
    tree = await relocked(context, asked);
    if (tree === asked) throw error;
    return dependenciesOf(context, tree, trusted);
  });

  const staging = context.store.newFolder();
  const sources = new Map<string, string>();
  const stage = (path: string, content: string | Buffer, mode = 0o644): void => {
    mkdirSync(dirname(join(staging, path)), { recursive: true });
    writeFileSync(join(staging, path), content, { mode });
    sources.set(path, join(staging, path));
  };
  const installed = dependencies.paths.filter((path) => !asked.files.has(path));
  const { folder } = dependencies;
  if (folder) {
    // What setup built from the project's own code may since have been edited.
    const wanted = installed.filter((path) => isDependencyOutput(path) || !existsSync(join(worktree, path)));
    for (const path of wanted) sources.set(path, join(folder, "work", path));
    if (walk(join(folder, "home"), () => true).length > 0) sources.set(HOME_COPY, join(folder, "home"));
  }
  const submodules = submodulesOf(tree);
  if (submodules.length > 0) await checkOut(tree, staging, context.checkout);
  for (const path of submodules)
    if (entriesOf(join(worktree, path)).length === 0) sources.set(path, join(staging, path));
  for (const { path, content, mode } of context.copies.files) if (!asked.files.has(path)) stage(path, content, mode);
  const before = await asked.texts(asked.differences(tree));
  for (const [path, text] of await tree.texts(asked.differences(tree))) {
    if (readPlainFile(join(worktree, path)) === (before.get(path) ?? null)) stage(path, text);
  }

  await copyInto(context, worktree, sources, folder ? [folder, staging] : [staging]);
  // Only the folder that holds the worktrees has room for these, and the names that start with "oms-" are theirs.
  const beside = context.outside.supplied.filter(({ path }) => /^\.\.\/(?!\.\.\/|oms-)/.test(path));
  for (const one of beside) refreshCopy(one, join(worktree, one.path), context.store.newFolder());
  const usesHome =
    sources.has(HOME_COPY) ||
    Object.values(provisionedEnv(worktree, "", context.plan.setup)).some((value) => value.includes(HOME_COPY));
  return [
    ...installed,
    ...submodules,
    ...context.plan.copy,
    ...beside.map(({ path }) => path),
    ...(usesHome ? [HOME_COPY] : []),
  ];
}

/** The tree with its lockfiles brought in line with its manifests. */
async function relocked(context: Context, tree: Tree): Promise<Tree> {
  const command = context.plan.setup ?? "";
  const manifests = await manifestsOf(tree, command);
  const steps = stepsOf(command, INSTALLERS, manifests);
  const commands = steps.flatMap((step) => relockCommand(step, manifests) ?? []);
  if (commands.length === 0) return tree;
  const created = steps.flatMap(({ folder, installer }) =>
    installer.lockfile ? join(folder, installer.lockfile) : [],
  );
  return rewritten(context, tree, manifests, [...tree.paths.filter(isLockfile), ...created], (installation) =>
    installation.relock(commands.join(" && ")),
  );
}

/** The tree with newer versions in its lockfiles. Some package managers, such as Go's, write them in the manifest too. */
async function updated(context: Context, tree: Tree, update: Update): Promise<Tree> {
  const setup = context.plan.setup ?? "";
  const manifests = await manifestsOf(tree, setup);
  const commands = updateCommands(setup, manifests, update);
  return rewritten(context, tree, manifests, tree.paths.filter(isManifest), async (installation) => {
    for (const { command, mayLogIn } of commands) await installation.relock(command, mayLogIn);
  });
}

/** The tree with `paths` as a package manager leaves them. Whatever else it writes is dropped. */
function rewritten(
  context: Context,
  tree: Tree,
  manifests: Texts,
  paths: readonly string[],
  run: (installation: Installation) => Promise<void>,
): Promise<Tree> {
  return Workbench.during(context, tree, null, async (bench) => {
    await run(new Installation(context, bench, manifests));
    const edits = new Map<string, TreeEntry>();
    for (const path of new Set(paths)) {
      const text = isDirectPath(bench.places.work, path) ? readPlainFile(join(bench.places.work, path)) : null;
      if (text !== null && text !== manifests.get(path)) edits.set(path, composedEntry(path, text));
    }
    return tree.with(edits);
  });
}

/** Copies inside the sandbox, so that a link planted even while this runs leads nowhere outside the worktree. */
async function copyInto(
  context: Context,
  worktree: string,
  sources: ReadonlyMap<string, string>,
  readPaths: string[],
): Promise<void> {
  const steps = [...sources]
    .filter(([path]) => isDirectPath(worktree, path))
    .map(([path, source]) => {
      const target = shellWord(`./${path}`);
      return `rm -rf ${target}\nmkdir -p ${shellWord(`./${dirname(path)}`)}\ncp -RPp ${shellWord(source)} ${target}\n`;
    });
  if (steps.length === 0) return;
  const places = { ...createPlaces(context.store.newFolder()), work: worktree };
  writeFileSync(join(places.home, "copy.sh"), steps.join(""));
  const { exit, output } = await context.sandbox.run({
    command: `sh -e ${shellWord(join(context.sandbox.inside(places).home, "copy.sh"))}`,
    places,
    env: { PATH: `/usr/bin:/bin:${context.tools.env.PATH}` },
    readPaths,
    timeoutSeconds: COPY_TIMEOUT_SECONDS,
  });
  if (exit !== 0)
    throw new OmsError(
      `Dependencies could not be copied to ${worktree}: ${output.slice(-2000)}`,
      "Free some disk space, then retry.",
    );
}
