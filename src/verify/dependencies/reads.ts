// Finds out from access times which parts of a checkout its commands read.
import { appendFileSync, lutimesSync, mkdtempSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ancestors } from "../../platform/files.ts";
import { statsOf, walk, watchReads } from "../../platform/folders.ts";
import { headFile, submodulesOf } from "../../workspace/checkout.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Workbench } from "../workbench.ts";

/** Git reads one of these to answer anything about commits, tags or tracked files. */
const GIT_DATA = ["index", "packed-refs", "refs", "objects/pack"].map((name) => `.git/${name}`);
/** Git always reads this, and a command that merely walks the checkout does not. */
const GIT_HEAD = ".git/HEAD";

export interface Reads {
  /** Tracked files that were read, changed or removed. */
  files: string[];
  /** Folders that were listed. The root is ".". */
  folders: string[];
  git: boolean;
}

export const foldersOf = (tree: Tree): string[] => [".", ...new Set(tree.paths.flatMap(ancestors))];

/** Create it before any command has run on the bench. */
export class ReadWatcher {
  /** True on a file system that is mounted without access times. Everything then counts as read. */
  readonly isBlind: boolean;
  private readonly changedMs = new Map<string, number | undefined>();
  private readonly contents = new Map<string, string[]>();

  constructor(private readonly bench: Workbench) {
    const { work } = bench.places;
    this.isBlind = !keepsAccessTimes(dirname(work));
    // Watching a file moves its time of change. If Git trusted that time, it would read the file to look for an edit.
    appendFileSync(join(work, ".git/config"), "[core]\ntrustctime = false\ncheckStat = minimal\n");
    for (const root of [...GIT_DATA, ...submodulesOf(bench.tree)]) {
      const paths = walk(work, () => true, root);
      const folders = paths.flatMap(ancestors).filter((folder) => folder.startsWith(root));
      this.contents.set(root, [...new Set([root, ...paths, ...folders])]);
    }
  }

  /** Forgets what has been read so far. */
  start(): void {
    const { tree, places } = this.bench;
    for (const path of [...tree.paths, ...foldersOf(tree), GIT_HEAD, ...[...this.contents.values()].flat()]) {
      const file = join(places.work, path);
      const stats = statsOf(file);
      // Git also reads the files that are as new as its index.
      if (stats) lutimesSync(file, 0, Math.floor(stats.mtimeMs / 1000) + (path === ".git/index" ? 1 : 0));
      this.changedMs.set(path, statsOf(file)?.ctimeMs);
    }
  }

  reads(): Reads {
    const { tree } = this.bench;
    const wasRead = (root: string): boolean => (this.contents.get(root) ?? [root]).some((path) => this.wasRead(path));
    return {
      // A name that is not UTF-8 cannot be watched.
      files: tree.paths.filter((path) => path.includes("\ufffd") || wasRead(path)),
      folders: foldersOf(tree).filter(wasRead),
      git: [GIT_HEAD, headFile(".")].some(wasRead) && GIT_DATA.some(wasRead),
    };
  }

  private wasRead(path: string): boolean {
    const stats = statsOf(join(this.bench.places.work, path));
    if (this.isBlind || !stats) return this.isBlind || this.changedMs.get(path) !== undefined;
    // A reader can put the access time back, but not without moving the time of change.
    return stats.atimeMs !== 0 || (!stats.isDirectory() && stats.ctimeMs !== this.changedMs.get(path));
  }
}

function keepsAccessTimes(parent: string): boolean {
  const folder = mkdtempSync(join(parent, "probe-"));
  writeFileSync(join(folder, "file"), "probe");
  utimesSync(folder, 0, 0);
  readdirSync(folder);
  return statsOf(folder)?.atimeMs !== 0 && !watchReads(join(folder, "file"))();
}
