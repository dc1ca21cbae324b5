import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import picomatch from "picomatch/posix.js";
import { isInside } from "../../platform/files.ts";
import { omsHome } from "../../platform/package.ts";
import { claudePath, NOTE_FOLDERS, privatePath, snowPath, statePath } from "../places.ts";

/** No stage may write `sealed`, and every stage may write `notes`, and `work` is the rest of the project. */
export type Zone = "sealed" | "notes" | "work" | "outside";

const MAX_LINKS = 40;
const MAX_PATH_CHARS = 4096;

/** Where a write to `path` would land, through links, even when the file is not there yet. */
function landing(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (dirname(path) === path || path.length > MAX_PATH_CHARS) return resolve(path);
  const there = join(landing(dirname(path), links), basename(path));
  return links < MAX_LINKS && isLink(there) ? landing(resolve(dirname(there), readlinkSync(there)), links + 1) : there;
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  } catch {
    return false;
  }
}

/** Not `resolve`, which would drop `link/..` before the link is followed. */
const land = (path: string, cwd: string): string => landing(isAbsolute(path) ? path : `${cwd}${sep}${path}`);

interface Places {
  root: string;
  sealed: string[];
  notes: string[];
}

function placesOf(given: string): Places {
  const root = landing(given);
  const state = landing(statePath(root));
  const snowFiles = ["hooks", "agents", "settings.json", "sub-agents.json", "oh-my-snow-hook.cjs"];
  const claudeFiles = ["agents", "settings.json", "settings.local.json"];
  const sealed = [
    privatePath(),
    join(omsHome(), "grants"),
    join(root, ".oms", "runtime-v2"),
    join(homedir(), ".claude.json"),
    ...snowFiles.flatMap((name) => [snowPath(name), join(root, ".snow", name)]),
    ...claudeFiles.flatMap((name) => [claudePath(name), join(root, ".claude", name)]),
  ].map((path) => landing(path));
  const notes = [...NOTE_FOLDERS.map((name) => join(state, name)), join(root, ".snow", "plan"), claudePath("plans")];
  return { root, sealed: [state, ...sealed], notes };
}

export class Zones {
  private found: Places | undefined;

  constructor(readonly project: string) {}

  /** Found on first use, since most commands write nothing. */
  private get places(): Places {
    this.found ??= placesOf(this.project);
    return this.found;
  }

  of(path: string, cwd: string): Zone {
    const target = land(path, cwd);
    if (this.places.notes.some((folder) => isInside(target, folder))) return "notes";
    // macOS and Windows take any case for the same file.
    if (this.places.sealed.some((place) => isInside(target.toLowerCase(), place.toLowerCase()))) return "sealed";
    if (isInside(target.toLowerCase(), this.places.root.toLowerCase())) return "work";
    const scratch = [tmpdir(), "/tmp"].some((folder) => isInside(dirname(target), landing(folder)));
    return scratch && !isInside(this.places.root, target) ? "notes" : "outside";
  }

  /** Whether a shell word names something sealed, or with `deep` a folder that holds something sealed. */
  reaches(word: string, cwd: string, deep: boolean): boolean {
    if (word === "" || word.length > MAX_PATH_CHARS) return false;
    if (this.of(word, cwd) === "sealed") return true;
    const present = this.places.sealed.filter((place) => existsSync(place));
    if (deep && present.some((place) => isInside(place, land(word, cwd)))) return true;
    if (!/[*?[{(]/.test(word) || /\s/.test(word)) return false;
    const slashed = (path: string): string => relative(cwd, path).replaceAll(sep, "/");
    const candidates = [...(deep ? present.flatMap(withParents) : present), ...this.stateFiles()].map(slashed);
    const matches = picomatch([word, slashed(resolve(cwd, word))].filter(Boolean), { nonegate: true });
    return candidates.some((path) => matches(path));
  }

  /** Whether `find -name` with this pattern would pick any of the state. */
  hasNameLike(pattern: string): boolean {
    const names = [".snow", "oms-state", ...this.stateFiles().map((path) => basename(path))];
    return pattern === "" || names.some((name) => picomatch.isMatch(name, pattern, { dot: true, nocase: true }));
  }

  private stateFiles(): string[] {
    const folder = landing(statePath(this.places.root));
    return (existsSync(folder) ? readdirSync(folder) : [])
      .map((name) => join(folder, name))
      .filter((path) => !this.places.notes.includes(path));
  }
}

function withParents(path: string): string[] {
  return dirname(path) === path ? [] : [path, ...withParents(dirname(path))];
}
