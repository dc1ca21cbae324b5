// The cache of installs. Set-up starts on the base's files with the change's manifests, and what it reads is recorded.
// It runs again only for a change that differs in one of those inputs. Each run gets an overlay or a copy of the result.
import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { isManifest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { sha256 } from "../../platform/digest.ts";
import { ancestors, readIfPresent } from "../../platform/files.ts";
import { statsOf } from "../../platform/folders.ts";
import { parseJson } from "../../platform/text.ts";
import { submodulesOf } from "../../workspace/checkout.ts";
import { gitDirOf } from "../../workspace/repository.ts";
import { composedEntry, type Tree } from "../../workspace/tree.ts";
import { historyDigest, setupSurroundings } from "../cache/machine.ts";
import type { Context } from "../context.ts";
import { setupReachOf } from "../seal/commands.ts";
import type { Dependencies } from "../workbench.ts";
import { relevantDifferences, stateOf } from "./inputs.ts";
import { parseSetup, SetupFailure } from "./install.ts";
import { copyOfInstalled } from "./installed-copy.ts";
import { INSTALLED_OFFLINE, runSetupOrBorrow } from "./offline.ts";
import { precompileCommands } from "./precompile.ts";
import { prefetchCommands } from "./prefetch.ts";
import type { Installed, Recipe, Usage } from "./run-setup.ts";
import { versionsOf } from "./versions.ts";

/** Raise this when `Entry` changes. */
const FORMAT = 6;
const ENTRY_FILE = "contents.json";
/** After this many installs on a part of a change, set-up is given all of it. */
const MAX_PARTIAL_INSTALLS = 3;
const MAX_NAMED_FILES = 5;
const NOT_COMPARED =
  "Setup could not ask its registry for new releases, so the checks ran on the versions that were installed earlier today.";
const NONE: Dependencies = { folder: null, paths: [], rebuild: "" };

interface Entry extends Installed, Usage {
  /** The fingerprint of the tree that set-up ran on. */
  fingerprint: string;
  /** The digest of the versions that the registry offered. */
  versions: string;
}

interface Request {
  context: Context;
  tree: Tree;
  trusted: Tree;
  recipe: Recipe;
  key: string;
}

/** The dependencies of `tree`. Set-up has the network, so it gets the files of `trusted` wherever those will do. */
export async function dependenciesOf(context: Context, tree: Tree, trusted: Tree | null): Promise<Dependencies> {
  const setup = parseSetup(context.plan.setup ?? "");
  const manifests = await manifestsOf(tree, setup.command);
  const isNeeded =
    !setup.standard ||
    setup.installs.some(({ installer, folder }) => installer.needed?.(within(manifests, folder)) ?? true);
  // Compiled code is tied to its paths, which stay the same from run to run only in a sandbox.
  const compilers = context.fresh || context.sandbox.note !== null ? [] : precompileCommands(context.plan, manifests);
  if (!isNeeded && compilers.length === 0) return NONE;
  const fetches = prefetchCommands(context.plan, manifests);
  const recipe = { setup: isNeeded ? setup : parseSetup(""), manifests, fetches, compilers };
  const key = sha256(
    JSON.stringify([
      FORMAT,
      context.store.date,
      setupSurroundings(context),
      context.registry(manifests, tree).open,
      [recipe.setup.command, fetches, compilers],
      [...manifests.keys()].sort().map((path) => [path, tree.files.get(path)?.mode, tree.files.get(path)?.id]),
      submodulesOf(tree).filter((path) => gitDirOf(join(context.checkout, path)) === null),
    ]),
  );
  const request = { context, tree, trusted: trusted ?? tree, recipe, key };
  try {
    return dependenciesIn(request, (await find(request)) ?? (await install(request, trusted !== null)));
  } catch (error) {
    // The operator's packages may be older than an edit of a manifest. A removed dependency would then still be found.
    const mayCopy = error instanceof SetupFailure && error.lacksNetwork && !trusted?.differences(tree).some(isManifest);
    const copy = mayCopy && (await copyOfInstalled(context, recipe, key));
    if (copy) return copy;
    throw error;
  }
}

function dependenciesIn({ context, tree, trusted, recipe }: Request, [folder, entry]: [string, Entry]): Dependencies {
  if (entry.isOffline) context.caveat(INSTALLED_OFFLINE);
  const own = new Set(entry.inputs.files);
  const edited = trusted.differences(tree).filter((path) => own.has(path) && !recipe.manifests.has(path));
  if (edited.length > 0)
    context.notes.add(
      `Setup, which has the network, ran with files that this change edits, such as ${edited.slice(0, MAX_NAMED_FILES).join(", ")}.`,
    );
  const { paths, compiled, rebuild, holdsProject, unfetched } = entry;
  const id = `${basename(folder)} ${statsOf(join(folder, ENTRY_FILE))?.mtimeMs}`;
  return { id, folder, paths, compiled, rebuild, holdsProject, unfetched };
}

/** The files that are known to decide what `setup` installs before it has run. */
export async function manifestsOf(tree: Tree, setup: string): Promise<Texts> {
  return tree.texts([...tree.paths.filter(isManifest), ...(await setupReachOf(tree, setup)).files]);
}

async function find(request: Request): Promise<[string, Entry] | null> {
  const { context, tree, key } = request;
  for (const store of [context.store, context.store.temporary]) {
    for (const folder of store.entries("dependencies", key)) {
      const entry = parseJson(readIfPresent(join(folder, ENTRY_FILE)) ?? "") as Entry | undefined;
      if (!entry) store.discard(folder);
      else if (entry.fingerprint === (await fingerprintOf(request, tree, entry)) && (await isCurrent(request, entry)))
        if (store.find("dependencies", basename(folder))) return [folder, entry];
    }
  }
  return null;
}

async function isCurrent(request: Request, { inputs, versions }: Entry): Promise<boolean> {
  const { context, tree, recipe } = request;
  if (context.givesNoVerdict || versions === "") return true;
  const start = await withManifests(request);
  const now = await versionsOf(context, withFilesOf(tree, relevantDifferences(start, tree, inputs), start), recipe);
  if (now.isUnreachable && now.digest !== versions) context.caveat(NOT_COMPARED);
  return now.isUnreachable || now.digest === versions;
}

const withFilesOf = (source: Tree, paths: readonly string[], target: Tree): Tree =>
  target.with(new Map(paths.map((path) => [path, source.files.get(path) ?? null])));

/** Installs on the trusted files with the tree's manifests, and again with each changed file that set-up asks for. */
async function install(request: Request, isTrusted: boolean): Promise<[string, Entry]> {
  const { context, tree, recipe } = request;
  const start = await withManifests(request);
  let given = start;
  for (let round = 1; ; round++) {
    // Whatever set-up is given may alter the install in ways that are not seen, so no tree without it may use the result.
    const pinned = isTrusted ? start.differences(given) : tree.paths;
    const stored = round === 1 && given !== tree ? await find({ ...request, tree: given }) : null;
    // The registry is asked first, so that a release during the install makes it look old and not current.
    const versions = stored ? "" : (await versionsOf(context, given, recipe)).digest;
    const result = stored ? null : await runSetupOrBorrow(request, given, pinned);
    const done = result && "draft" in result ? await publish(request, given, { ...result, versions }) : stored;
    const { inputs, git } = done?.[1] ?? (result as Usage);
    const missing = relevantDifferences(given, tree, inputs);
    const isWhole = given.commit === tree.commit && given.digest === tree.digest;
    if (done && (isWhole || (missing.length === 0 && git !== "tree"))) return done;
    if (result && "failure" in result) {
      // Only a script can need a file whose name stands nowhere.
      if (given.digest === tree.digest || (missing.length === 0 && !result.ranScripts)) throw result.failure;
    }
    given =
      missing.length === 0 || git === "tree" || round >= MAX_PARTIAL_INSTALLS
        ? tree
        : withFilesOf(tree, missing, given);
  }
}

async function publish(
  request: Request,
  given: Tree,
  { draft, isSpoiled, ...made }: Omit<Entry, "fingerprint"> & { draft: string; isSpoiled: boolean },
): Promise<[string, Entry]> {
  const { context, key } = request;
  const entry: Entry = { ...made, fingerprint: await fingerprintOf(request, given, made) };
  writeFileSync(join(draft, ENTRY_FILE), JSON.stringify(entry));
  const store = isSpoiled ? context.store.temporary : context.store;
  const folder = store.publish("dependencies", `${key}-${sha256(entry.fingerprint + entry.versions)}`, draft);
  // Another process may have been first.
  return [folder, parseJson(readIfPresent(join(folder, ENTRY_FILE)) ?? "") as Entry];
}

async function fingerprintOf({ context, trusted }: Request, tree: Tree, { inputs, git }: Usage): Promise<string> {
  const history = git === null ? null : await historyDigest(context, git === "base" ? trusted : tree);
  return sha256(JSON.stringify([inputs, [...stateOf(tree, inputs)].sort(), history, git === "tree" && tree.digest]));
}

/** New files that an installer only needs to exist are given empty. */
async function withManifests({ trusted, tree, recipe: { manifests } }: Request): Promise<Tree> {
  const folders = new Set(trusted.paths.flatMap(ancestors));
  const inNewFolders = new Map([...manifests].filter(([path]) => path.includes("/") && !folders.has(dirname(path))));
  const mustExist = (path: string): boolean =>
    !trusted.files.has(path) &&
    collect(({ install }) => install?.needsNewFile?.(path, manifests, inNewFolders)).includes(true);
  const edits = trusted.differences(tree).flatMap((path) => {
    if (manifests.has(path) || isManifest(path)) return [[path, tree.files.get(path) ?? null] as const];
    return mustExist(path) ? [[path, composedEntry(path, "")] as const] : [];
  });
  return trusted.with(new Map(edits));
}
