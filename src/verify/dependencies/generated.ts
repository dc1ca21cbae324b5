// Set-up may generate code from the project's files into a dependency folder. A cached copy of that would be stale.

import { writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { isManifest } from "../../ecosystems/paths.ts";
import { sha256 } from "../../platform/digest.ts";
import { ancestors } from "../../platform/files.ts";
import { readPlainFile, statsOf, watchReads } from "../../platform/folders.ts";
import { shellWord } from "../../platform/text.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { type Dependencies, REBUILD_TIMEOUT_SECONDS, Workbench } from "../workbench.ts";

/** A command line has a limit, so more generated files than this are not listed in one. */
const MAX_LISTED_CHARS = 50_000;

/** Digests by path. A path that ends in "/" is a folder, of which only the names count. */
export type Inputs = Record<string, string>;

/** The files that commands have read since the checkout, by their access times. Manifests key the cache already. */
export function inputsRead({ tree, places, checkedOutMs }: Workbench): Inputs {
  const knowsReads = recordsReads(dirname(places.work));
  const wasRead = (path: string): boolean =>
    !knowsReads || (statsOf(join(places.work, path))?.atimeMs ?? 0) > checkedOutMs;
  const files = tree.paths.filter((path) => !isManifest(path) && wasRead(path));
  // A generator that lists a folder would find a new file in it. Package managers list those that lead to manifests.
  const searched = new Set(tree.paths.filter(isManifest).flatMap(ancestors));
  const listed = [...new Set(tree.paths.flatMap(ancestors))].filter((folder) => !searched.has(folder));
  const folders = [...new Set([...listed, ...files.map(posix.dirname)])].map((folder) => `${folder}/`).filter(wasRead);
  return Object.fromEntries([...files, ...folders].map((path) => [path, digestOf(tree, path)]));
}

export function hasSameInputs(tree: Tree, inputs: Inputs): boolean {
  return Object.entries(inputs).every(([path, digest]) => digestOf(tree, path) === digest);
}

function digestOf(tree: Tree, path: string): string {
  if (!path.endsWith("/")) return tree.files.get(path)?.id ?? "";
  const prefix = path === "./" ? "" : path;
  const names = tree.paths
    .filter((other) => other.startsWith(prefix))
    .map((other) => other.slice(prefix.length).split("/")[0]);
  return sha256([...new Set(names)].sort().join("\0"));
}

/** False on a file system that is mounted without access times. Every file then counts as read. */
function recordsReads(folder: string): boolean {
  const probe = join(folder, "probe");
  writeFileSync(probe, "probe");
  return !watchReads(probe)();
}

/**
 * The command that makes the project's own part again in any checkout, with no network. It is tried here, and is null
 * if it fails or would leave something stale. `buildsOutside` says that `scripts` made files beside the dependencies.
 */
export function offlineRebuild(
  context: Context,
  tree: Tree,
  dependencies: Dependencies,
  scripts: string,
  buildsOutside: boolean,
): Promise<string | null> {
  return Workbench.during(context, tree, dependencies, async (bench) => {
    const works = async (command: string): Promise<boolean> =>
      (await bench.run(command, { timeoutSeconds: REBUILD_TIMEOUT_SECONDS })).exit === 0;
    const folders = dependencies.paths.map((path) => shellWord(`./${path}`)).join(" ");
    // Files that are copied keep their old times, so the time of the last change of status tells what was written.
    const list = `find ${folders || "/dev/null"} -name '.*cache*' -prune -o ! -type d -cnewer "$TMPDIR/mark" -print0`;
    if (!(await works(`touch "$TMPDIR/mark" && ${scripts} && ${list} > "$TMPDIR/written"`))) return null;
    const written = (readPlainFile(join(bench.places.tmp, "written")) ?? "").split("\0").filter(Boolean);
    // Scripts that read the project and now write nothing may have skipped output that was already there.
    if (written.length === 0) return buildsOutside ? scripts : null;
    // The old output goes first, since a generator leaves the file of something that it no longer generates.
    const names = written.map(shellWord).join(" ");
    const rebuild = `rm -f ${names} && ${scripts}`;
    return names.length <= MAX_LISTED_CHARS && (await works(`${rebuild} && ls -d ${names}`)) ? rebuild : null;
  });
}
