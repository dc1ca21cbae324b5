// Which files a change can edit: all that lies in a working tree. Ignored files count, since a branch can overwrite those.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { isInside, readIfPresent, upFrom } from "../platform/files.ts";
import { entriesOf, statsOf } from "../platform/folders.ts";
import { findProgram } from "../platform/programs.ts";
import { commonDirOf, gitDirOf, knownCheckouts, realPathOf } from "./repository.ts";

/** The working trees of the repository at `gitDir`, those that it lies in, and those that OMS works on. */
export function workingTreesOf(gitDir: string): string[] {
  const commonDir = commonDirOf(gitDir);
  const pointers = entriesOf(join(commonDir, "worktrees")).flatMap(({ name }) => {
    const entry = join(commonDir, "worktrees", name);
    const pointer = readIfPresent(join(entry, "gitdir"))?.trim();
    return pointer ? [resolve(entry, pointer)] : [];
  });
  const isTop = (folder: string): boolean => existsSync(join(folder, ".git"));
  const here = upFrom(currentFolder()).find(isTop) ?? [];
  return [...pointers.map(dirname), ...upFrom(commonDir).filter(isTop), ...knownCheckouts, here].flat();
}

/** Tools such as direnv and npx put a repository's folders on PATH, where a change could supply its own `bwrap` or `tmux`. */
export function dropEditableFromPath(folder: string): void {
  const gitDir = upFrom(folder).map(gitDirOf).find(Boolean);
  const editable = new Editable(gitDir ? workingTreesOf(gitDir) : [folder], []);
  process.env.PATH = editable.scrub({ PATH: process.env.PATH ?? "" }).PATH;
}

export class Editable {
  private readonly roots: string[];

  constructor(
    workingTrees: readonly string[],
    private readonly gitDirs: readonly string[],
  ) {
    // Whoever can edit the home folder can run anything already, and the operator's own settings and programs are there.
    const home = realPathOf(homedir());
    this.roots = [...new Set(workingTrees.map(realPathOf))].filter((root) => root !== sep && !isInside(home, root));
  }

  /** Whether a change can edit `path`, or a link on the way to it. */
  holds(path: string): boolean {
    const links = upFrom(resolve(path)).filter((step) => statsOf(step)?.isSymbolicLink());
    const places = links.map((link) => join(realPathOf(dirname(link)), basename(link)));
    return [realPathOf(resolve(path)), ...places].some((place) => this.isInTree(place));
  }

  /** Whether a word of a command line is such a file: by its path from anywhere in reach, or as a program on `PATH`. */
  isNamedBy(command: string, path = ""): boolean {
    return wordsOf(command).some((word) => {
      if (isAbsolute(word) && this.holds(word)) return true;
      if (!word.includes("/") && this.holds(findProgram(word, path) ?? sep)) return true;
      if (!/[./]/.test(word)) return false;
      // What is left of `$(git rev-parse --show-toplevel)/tool.sh` starts with a slash, and names no file of the system.
      const inner = isAbsolute(word) && existsSync(word) ? "" : word.replace(/^(\.{0,2}\/)+|^\.+$/, "");
      return inner !== "" && this.roots.some((root) => existsSync(join(root, inner)) && this.holds(join(root, inner)));
    });
  }

  /** `env` without the variables that lead into a working tree, as PYTHONPATH may. PATH loses only such entries. */
  scrub(env: Readonly<Record<string, string>>): Record<string, string> {
    const leadsIn = (word: string): boolean => isAbsolute(word) && this.holds(word);
    const kept = Object.entries(env).filter(
      ([name, value]) => name === "HOME" || ![value, ...value.split(/[\s:=]+/)].some(leadsIn),
    );
    const folders = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder) && !this.holds(folder));
    // An empty PATH would mean the current folder.
    return { ...Object.fromEntries(kept), PATH: folders.join(delimiter) || "/dev/null" };
  }

  private isInTree(path: string): boolean {
    return this.roots.some(
      (root) =>
        isInside(path, root) &&
        !path.slice(root.length).split(sep).includes(".git") &&
        !this.gitDirs.some((gitDir) => isInside(path, gitDir) && !isInside(root, gitDir)),
    );
  }
}

/** Every reading of a word that could be a path, quoted or not. It need not be exact, as a shell's must. */
function wordsOf(command: string): string[] {
  const expanded = command
    .replace(/\$\{?(\w+)\}?/g, (_, name: string) => process.env[name] ?? "")
    .replace(/(?<![\w/])~(?=\/)/g, homedir());
  const quoted = [...expanded.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, double, single]) => double ?? single ?? "");
  const plain = expanded.replace(/["']/g, "").split(/(?<!\\)[\s;&|<>()`=!]+/);
  return [expanded, ...quoted, ...plain.map((word) => word.replaceAll("\\ ", " "))].filter(Boolean);
}

function currentFolder(): string {
  try {
    return realpathSync(".");
  } catch {
    // It has been removed, as a finished job's worktree is.
    return sep;
  }
}
