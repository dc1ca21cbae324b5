import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Texts } from "../../ecosystems/ecosystem.ts";
import { sha256 } from "../../platform/digest.ts";
import { ancestors } from "../../platform/files.ts";
import { statsOf, walk } from "../../platform/folders.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { isDependencyOutput, isIncidentalOutput, isManifest } from "../paths.ts";
import { setupReachOf } from "../seal/commands.ts";
import { Workbench } from "../workbench.ts";
import { Installation, parseSetup, type Setup } from "./install.ts";
import { holdsOwnCode, makeRelocatable } from "./venv.ts";

export interface Dependencies {
  /** The cache entry, with `work` and `home` inside. Null when nothing was installed. */
  folder: string | null;
  /** What goes into a checkout. */
  paths: string[];
  /** Builds the project's own part, on every checkout. */
  rebuild: string;
}

interface Contents {
  paths: string[];
  /** What `setup` did with the project's own code: nothing, built it in the checkout, or mixed it with the rest. */
  own: "untouched" | "built" | "mixed";
}

const NONE: Dependencies = { folder: null, paths: [], rebuild: "" };
const BUILDS_OWN_CODE =
  /\b(cargo (install|build)|go (install|build)|mvnw? .*install|publishToMavenLocal|(run|yarn|pnpm) (build|compile|generate)|tsc)\b/;

/**
 * The dependencies of `tree`, installed once for each set of manifests. The install sees those manifests among the
 * files of `trusted`, so no code of a worker's runs in it. With no trusted tree the result serves this tree alone.
 */
export async function dependenciesOf(context: Context, tree: Tree, trusted: Tree | null): Promise<Dependencies> {
  if (context.plan.setup === null) return NONE;
  const setup = parseSetup(context.plan.setup);
  const manifests = await manifestsOf(tree, setup.command);
  if (setup.standard && !setup.installers.some((installer) => installer.needed(manifests))) return NONE;

  const keyOf = (paths: Iterable<string>, scope: string): string =>
    sha256(
      JSON.stringify([
        scope,
        setup.command,
        context.plan.env,
        context.machine,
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

  const shared = BUILDS_OWN_CODE.test(setup.command) ? null : await sharedEntry();
  if (shared) {
    const { paths, own } = contentsOf(shared);
    const rebuild =
      own === "built" ? setup.installers.flatMap((installer) => installer.rebuild?.(manifests) || []) : [];
    if (own === "untouched" || (setup.standard && rebuild.length > 0))
      return { folder: shared, paths, rebuild: rebuild.join("; ") };
  }
  context.notes.add("Setup builds the project's own code, so it ran on this very tree, with the network.");
  const folder = await obtain(keyOf(tree.paths, trusted ? "whole" : "untrusted"), tree, true);
  return { folder, paths: contentsOf(folder).paths, rebuild: "" };
}

/** The files that decide what `setup` installs. */
export async function manifestsOf(tree: Tree, setup: string): Promise<Texts> {
  return tree.texts([...tree.paths.filter(isManifest), ...(await setupReachOf(tree, setup)).files]);
}

async function withManifests(trusted: Tree, tree: Tree, setup: string): Promise<Tree> {
  const wanted = await manifestsOf(tree, setup);
  // A new crate or package has to exist for its manifest to be read.
  const folders = new Set(trusted.paths.flatMap(ancestors));
  const fresh = [...wanted.keys()]
    .filter((path) => /\/(Cargo|pyproject)\.toml$/.test(path) && !folders.has(dirname(path)))
    .map(dirname);
  const targets = wanted.has("Cargo.toml");
  const taken = (path: string): boolean =>
    wanted.has(path) ||
    isManifest(path) ||
    ancestors(path).some((folder) => fresh.includes(folder)) ||
    (targets && path.endsWith(".rs") && !trusted.files.has(path));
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
function install(context: Context, tree: Tree, setup: Setup, manifests: Texts, whole: boolean): Promise<string> {
  return Workbench.during(context, tree, null, async (bench) => {
    const { work, home } = bench.places;
    context.progress(`setup: ${setup.command}`);
    await new Installation(context, bench, manifests).install(setup);

    const folders = new Set(tree.paths.flatMap(ancestors));
    const rewritten = (path: string): boolean => {
      const stats = statsOf(join(work, path));
      return !isManifest(path) && Boolean(stats?.isFile() && stats.mtimeMs > bench.checkedOutMs);
    };
    const made = walk(work, (path) => folders.has(path)).filter(
      (path) => !isIncidentalOutput(path) && !path.includes("\ufffd") && (!tree.files.has(path) || rewritten(path)),
    );
    const paths = whole ? made : made.filter((path) => isDependencyOutput(path) && !tree.files.has(path));
    const copiesLocalPackages =
      !/\bnpm /.test(setup.command) &&
      [...manifests].some(([path, text]) => path.endsWith("package.json") && text.includes('"file:'));
    const mixed = copiesLocalPackages || paths.some((path) => holdsOwnCode(join(work, path)));
    const contents: Contents = { paths, own: mixed ? "mixed" : made.length > paths.length ? "built" : "untouched" };

    const draft = context.store.newFolder();
    for (const path of paths) {
      makeRelocatable(work, path, bench.inside.work);
      mkdirSync(dirname(join(draft, "work", path)), { recursive: true });
      renameSync(join(work, path), join(draft, "work", path));
    }
    renameSync(home, join(draft, "home"));
    writeFileSync(join(draft, "contents.json"), JSON.stringify(contents));
    return draft;
  });
}
