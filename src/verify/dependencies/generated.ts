// Set-up may generate code from the project's files into a dependency folder. A cached copy of that would be stale.

import { join } from "node:path";
import { readPlainFile } from "../../platform/folders.ts";
import { shellWord } from "../../platform/text.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { type Dependencies, REBUILD_TIMEOUT_SECONDS, Workbench } from "../workbench.ts";
import { type Reads, ReadWatcher } from "./reads.ts";

/** A command line has a limit, so more generated files than this are not listed in one. */
const MAX_LISTED_CHARS = 50_000;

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
): Promise<{ command: string; reads: Reads } | null> {
  return Workbench.during(context, tree, dependencies, async (bench) => {
    const watcher = new ReadWatcher(bench);
    watcher.start();
    const works = async (command: string): Promise<boolean> =>
      (await bench.run(command, { timeoutSeconds: REBUILD_TIMEOUT_SECONDS })).exit === 0;
    const folders = dependencies.paths.map((path) => shellWord(`./${path}`)).join(" ");
    // Files that are copied keep their old times, so the time of the last change of status tells what was written.
    const list = `find ${folders || "/dev/null"} -name '.*cache*' -prune -o ! -type d -cnewer "$TMPDIR/mark" -print0`;
    if (!(await works(`touch "$TMPDIR/mark" && ${scripts} && ${list} > "$TMPDIR/written"`))) return null;
    const written = (readPlainFile(join(bench.places.tmp, "written")) ?? "").split("\0").filter(Boolean);
    // Scripts that read the project and now write nothing may have skipped output that was already there.
    if (written.length === 0) return buildsOutside ? { command: scripts, reads: watcher.reads() } : null;
    // The old output goes first, since a generator leaves the file of something that it no longer generates.
    const names = written.map(shellWord).join(" ");
    const rebuild = `rm -f ${names} && ${scripts}`;
    if (names.length > MAX_LISTED_CHARS || !(await works(`${rebuild} && ls -d ${names}`))) return null;
    return { command: rebuild, reads: watcher.reads() };
  });
}
